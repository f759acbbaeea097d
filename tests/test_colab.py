import json
import shlex

import pytest

from helpers import ROOT, TINY_FLAGS, zero


@pytest.mark.slow
def test_the_commands_of_the_notebook_run_twice_on_the_cpu(tmp_path, monkeypatch):
    (drive := tmp_path / "My Drive").mkdir()
    cells = json.loads((ROOT / "examples/colab.ipynb").read_text())["cells"]
    lines = [line for cell in cells if cell["cell_type"] == "code" for line in cell["source"]]
    for iterations in (1, 2):  # the second time is after a disconnect
        said = ""
        for line in lines:
            first, *words = [
                word.replace("/content/drive/MyDrive", str(drive)) for word in shlex.split(line, comments=True)
            ] or [""]
            if first == "%env":
                monkeypatch.setenv(*words[0].split("="))
            elif first == "!zero":
                if words[0] == "train":
                    words[words.index("--tpu")] = "--cpu"
                    words += ["--iterations", iterations, "--no-rate", *TINY_FLAGS, "--set", "blocks=1"]
                done = zero(*words, *["--help"] * (words[0] == "bench"))  # which has tests of its own
                assert done.status == 0, done.err
                said += done.err
    assert "Continuing colab from iteration 1" in said and (drive / "zero-home/registry.db").exists()
    assert "colab@2" in zero("import", drive / "colab.zero", "--home", tmp_path / "laptop").out
