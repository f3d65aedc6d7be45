"""The worker processes of a `server_process`."""

import psutil

from support.server import Client, eventually


def workers_of(server):
    children = psutil.Process(server.process.pid).children()
    return [child for child in children if "--multiprocessing-fork" in child.cmdline()]


def client_of(worker, server, key=None):
    """A client whose connection this worker has accepted."""
    client = Client(server.url, key)

    def is_accepted():
        reply = client.http.get("/health")
        address = reply.extensions["network_stream"].get_extra_info("client_addr")
        if any(tuple(one.raddr) == address for one in worker.net_connections()):
            return True
        client.http.get("/health", headers={"Connection": "close"})
        return False

    eventually(is_accepted, 120)
    return client
