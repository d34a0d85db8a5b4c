import subprocess

from bundled import ROOT


def test_actionlint_accepts_the_workflows(tool):
    workflows = sorted((ROOT / ".github" / "workflows").glob("*.yml"))
    assert workflows
    done = subprocess.run([tool("actionlint"), *workflows], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()
