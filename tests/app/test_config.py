import pytest
import yaml

from jev_graph import InvalidArgumentError
from jev_graph_app._config import Config, load_config
from tests.support.processes import ROOT, run


def test_flags_beat_the_environment_which_beats_the_file(monkeypatch):
    file = {"jev": {"model": "from-file", "path": "env:SOME_PATH", "retries": "env?:UNSET"}}
    monkeypatch.setenv("SOME_PATH", "/p")
    jev = load_config(file).jev
    assert (jev.model, jev.path, jev.retries) == ("from-file", "/p", 2)
    monkeypatch.setenv("TYPESAFE_DEFAULT_MODEL", " from-env\n")
    assert load_config(file).jev.model == "from-env"
    assert load_config(file, {"jev.model": "from-flag"}).jev.model == "from-flag"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("jev: {base_ulr: x}", "jev: unknown key 'base_ulr'; did you mean 'base_url'?"),
        ("explorashun: {}", "did you mean 'exploration'?"),
        ("jev: {api_key: 'env:NO_SUCH'}", "jev.api_key needs the environment variable NO_SUCH"),
        ('jev: {api_key: "hunter2\\nx"}', "printable ASCII"),
        ("jev: {base_url: 'https://me:hunter2@example.org'}", "no user, password or query"),
        ("jev: {deny_threshold: 0.9}", "deny_threshold is above allow_threshold"),
        ("jev:\n  api_key: hunter2: x", "line 2"),
        ("decider: a\ndecider: b", "line 2: the key 'decider' is repeated"),
        ("exploration: {max_nodes: 0}", "exploration.max_nodes"),
        ("- a list", "mapping"),
    ],
)
def test_a_bad_setting_is_named_and_no_secret_is_shown(tmp_path, text, said):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(InvalidArgumentError) as raised:
        load_config(tmp_path / "c.yaml")
    assert said in raised.value.message
    assert "hunter2" not in raised.value.message


def test_the_example_configuration_holds_every_default():
    def keys(values, prefix=""):
        nested = (key for name, v in values.items() if isinstance(v, dict) for key in keys(v, f"{prefix}{name}."))
        return {*(prefix + name for name in values), *nested}

    example = ROOT / "config.example.yaml"
    assert load_config(example) == Config()
    assert keys(yaml.safe_load(example.read_text())) == keys(Config().model_dump())


def test_config_prints_the_settings_in_effect_with_secrets_masked():
    done = run("config", env={"TYPESAFE_API_KEY": "hunter2", "TYPESAFE_DEFAULT_MODEL": "m"})
    jev = yaml.safe_load(done.stdout)["jev"]
    assert (jev["model"], set(jev["api_key"])) == ("m", {"*"})
