import asyncio
import threading

from athena_r1.core.blocking import Throttle, give_way, off_loop


class Job:
    def __init__(self, throttle, *, is_long, first=lambda: None):
        self.started, self.released = threading.Event(), threading.Event()
        self.task = asyncio.create_task(self._run(throttle, is_long, first))

    async def _run(self, throttle, is_long, first):
        def work():
            first()
            self.started.set()
            return self.released.wait(60)

        with throttle.running(is_long=is_long):
            await asyncio.sleep(0)  # until all the runs are under way
            return await off_loop(work)

    async def starts(self, within=5):
        return await asyncio.to_thread(self.started.wait, within)


def test_long_runs_take_turns_and_a_short_one_goes_first():
    async def main():
        throttle = Throttle()
        fetching = Job(throttle, is_long=True, first=give_way)
        cancelled, second, third = (Job(throttle, is_long=True) for _ in range(3))
        assert all([await job.starts() for job in (fetching, cancelled)])
        short = Job(throttle, is_long=False)
        assert await short.starts()

        cancelled.task.cancel()
        assert not await second.starts(within=0.05)
        short.released.set()
        assert await second.starts()
        assert not third.started.is_set()
        second.released.set()
        assert await third.starts()
        for job in (fetching, cancelled, third, short):
            job.released.set()
        assert all(await asyncio.gather(fetching.task, second.task, third.task, short.task))

    asyncio.run(main())
