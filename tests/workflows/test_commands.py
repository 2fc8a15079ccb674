import json
import sys

import pexpect
import pytest

from jev_graph import PermissionDeniedError
from jev_graph.workflow import WorkflowClient, load
from tests.support.chat import KEY
from tests.support.processes import COMMAND, invoke, serve
from tests.workflows.desk import EXAMPLE, REPAIR, TOOLS, split

pytestmark = pytest.mark.slow

RUN = ["workflow", "run", EXAMPLE / "workflow.yaml", "--tools", EXAMPLE / "tools.py"]


@pytest.fixture
def config(chat, tmp_path):
    (tmp_path / "c.yaml").write_text(json.dumps({"decider": "rules", "workflows": {"chat": chat.settings()}}))
    return ["--config", tmp_path / "c.yaml"]


def test_generate_writes_only_in_its_folder_and_keeps_an_edited_file(chat, config, tmp_path):
    chat.replies.append(split("../x", global_passages=[]))
    out = tmp_path / "deep/out"
    command = [*config, "workflow", "generate", EXAMPLE / "sop.md", "--out", out]
    assert "No node carries 1 passage" in invoke(*command).stdout
    assert load(out / "workflow.yaml").nodes[2].name == "../x"
    assert (out / "uncovered.txt").read_text() == "line 3: Be brief and polite. Never promise a date.\n"
    written = {path.name for path in (tmp_path / "deep").rglob("*")}
    assert written == {"out", "workflow.yaml", "uncovered.txt", ".jev-graph-stages.json"}
    assert "from 0 chat requests" in invoke(*command).stdout
    edited = (out / "workflow.yaml").read_text().replace("40 euros", "45 euros")
    (out / "workflow.yaml").write_text(edited)
    assert ("--force" in invoke(*command).stderr, (out / "workflow.yaml").read_text()) == (True, edited)


def test_check_and_show(tmp_path):
    assert invoke("workflow", "check", *RUN[2:]).stdout == "3 nodes, 0 problems.\n"
    (tmp_path / "w.yaml").write_text(RUN[2].read_text().replace("      answer:", "      anser:"))
    done = invoke("workflow", "check", tmp_path / "w.yaml")
    assert (done.returncode, "did you mean 'answer'?" in done.stdout) == (1, True)
    assert '["anser"]:::unknown' in invoke("workflow", "show", tmp_path / "w.yaml").stdout


def test_a_run_in_a_terminal_is_interrupted_and_resumed(chat, config, tmp_path):
    chat.replies += [REPAIR[0], "\x1b[2JSerial? ::TO::user::", *REPAIR[2:]]
    arguments = [*config, *RUN, "--graph", "catalogue=sample:makers", "--transcript", tmp_path / "t.json"]
    for message, keys, said, status in (["It broke."], "\x03", "Interrupted", 130), ([], "KD-1001\n", "R-KD-1001", 0):
        with pexpect.spawn(
            sys.executable, [*COMMAND[1:], *map(str, arguments), *message], encoding="utf-8", timeout=60
        ) as shell:
            shell.expect_exact("\\u001b[2JSerial?")
            shell.expect_exact("\n> ")
            shell.send(keys)
            shell.expect(pexpect.EOF)
            assert (said in shell.before, shell.wait()) == (True, status)


def test_a_served_run_keeps_to_its_token_and_a_drain_leaves_it_resumable(chat, desk, client):
    token, other = "a-0123456789abcdef", "b-0123456789abcdef"
    auth = {"tokens": [{"token": token, "graphs": ["catalogue"]}, {"token": other, "graphs": ["other"]}]}
    settings = {"auth": auth, "decider": "rules", "workflows": {"chat": chat.settings()}}
    settings |= {
        "graphs": {"catalogue": {"source": "sample:makers"}},
        "explorer_service": {"shutdown_grace_seconds": 1},
    }
    with (
        serve("graph", config=settings) as graph,
        serve("explorer", "--graph-service", graph.address, config=settings) as explorer,
        WorkflowClient(explorer.address, token=token) as allowed,
        WorkflowClient(explorer.address, token=other) as refused,
    ):
        with pytest.raises(PermissionDeniedError, match="catalogue"):
            refused.run(desk, "Who makes the Kestrel Drone?", tools=TOOLS)
        chat.replies += ["::TO::answer::", "Boreal. ::TO::end::", *REPAIR]
        assert allowed.run(desk, "Who makes the Kestrel Drone?", tools=TOOLS).succeeded
        assert "Boreal Instruments" in chat.requests[-1]["messages"][0]["content"]
        assert explorer.metric("jev_graph_workflow_runs_total", stop_reason="completed") == 1

        def user(_):
            explorer.process.terminate()
            explorer.process.wait()
            return "KD-1001"

        cut = allowed.run(desk, "It broke.", tools=TOOLS, user=user)
        assert KEY not in explorer.output()
    assert (cut.succeeded, cut.stop_reason) == (False, "interrupted")
    assert client.run(desk, tools=TOOLS, transcript=cut.transcript).state == {"ticket": "R-KD-1001"}
