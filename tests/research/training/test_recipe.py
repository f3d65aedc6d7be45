import pytest

from athena_r1.core.errors import InputError
from athena_r1.research.training.recipe import load_recipe
from support.label_files import saved


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_recipe_overrides_only_the_keys_that_it_gives(tmp_path, encoding):
    text = "format = 1\r\n[rewards]\r\nevidence = 0.5\r\n[sft]\r\nmax_steps = 3\r\n"
    recipe = load_recipe(saved(tmp_path / "recipe.toml", text.encode(encoding)))
    defaults = load_recipe(None)
    assert recipe.rewards == defaults.rewards.model_copy(update={"evidence": 0.5})
    assert recipe.sft == defaults.sft | {"max_steps": 3}
    assert "max_steps" not in defaults.sft


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format = 2", "newer athena-r1"),
        ("[sft", "not valid TOML"),
        ("[stf]\nmax_steps = 1", "stf"),
        ("sft = 3", "sft"),
        ("[rewards]\ncorectness = 1", "corectness"),
        ("[rewards]\nformat = -1", "rewards.format"),
        ("[rewards]\nformat = nan", "rewards.format"),
    ],
)
def test_a_bad_recipe_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        load_recipe(saved(tmp_path / "recipe.toml", text))


def test_by_default_correctness_outweighs_all_other_rewards():
    weights = load_recipe(None).rewards.model_dump()
    assert weights.pop("correctness") > sum(weights.values())
