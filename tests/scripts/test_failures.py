"""Bad input gets one message, and nothing that was there before is lost."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import safetensors.numpy
from smartcart.catalog.train import jobs
from smartcart.data import make_catalog

COMMAND = [sys.executable, "-m", "smartcart.scripts"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train absent.csv --out m", "absent.csv does not exist"),
        ("train empty.csv --out m", "empty.csv: It is empty"),
        ("train header.csv --out m", "header.csv: It has no rows"),
        (
            "train shop.csv --out m --target Categroy",
            'shop.csv has no column "Categroy". Did you mean "category"?',
        ),
        ("train single.csv --out m", 'single.csv: "category" has only one class'),
        ("train shop.csv --out m --target price", "continuous"),
        ("train shop.csv --out m --precision 95", "such as 0.95"),
        ("train shop.csv --out m --type price=money", "not a kind"),
        ("train shop.csv --out shop.csv", "shop.csv is also an input"),
        ("train shop.csv --out m --report m", "another output"),
        ("train empty.csv --out absent/m", "absent/m cannot be written"),
        ("train shop.csv --out .", "not a file"),
        ("evaluate shop.csv shop.csv", "shop.csv is damaged, or is not a SmartCart model"),
        ("evaluate absent shop.csv", "absent does not exist"),
        ("predict shop.smartcart single.csv --out o.csv", '"brand"'),
        ("predict shop.smartcart new.csv --out link.csv", "link.csv is also an input"),
        ("predict shop.smartcart new.csv --out o.docx", "endings"),
        ("generate o.csv --rows many", "--rows"),
        ("demo nothing", "no demo"),
        ("demo neuron --data shop.csv", "cannot be read as images"),
    ],
)
def test_bad_input_gets_one_message_and_exit_2(shell, line, message):
    Path("empty.csv").touch()
    Path("header.csv").write_text("title,category\n")
    Path("single.csv").write_text("price,category\n1,a\n2,a\n")
    Path("link.csv").symlink_to("new.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in shell.refusal(line)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


WRITERS = [
    ("generate {} --rows 20000", "out.csv"),
    ("generate {} --rows 20000", "out.parquet"),
    ("generate {} --rows 20000", "out.xlsx"),
    ("train shop.csv --effort fast --out {}", "out.smartcart"),
    ("predict shop.smartcart new.csv --out {}", "out.csv"),
    ("audit shop.csv --effort fast --out {}", "out.csv"),
    ("evaluate shop.smartcart new.csv --report {}", "out.html"),
]
# The kernel refuses writes past a size, as a full disk does, or kills the process that tries.
LIMITED = """
import resource, signal, sys
from smartcart.scripts.app import main
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv.pop(1)))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
main()
"""


@pytest.mark.parametrize(("line", "name"), WRITERS)
def test_a_full_disk_or_a_kill_leaves_the_earlier_file(shell, line, name, monkeypatch):
    Path("scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(Path("scratch").resolve()))
    shell.ok(line.format(name))
    earlier, names = Path(name).read_bytes(), set(Path().iterdir())
    limited = [sys.executable, "-B", "-c", LIMITED]
    full = subprocess.run(
        [*limited, "SIG_IGN", *line.format(name).split()],
        capture_output=True,
        text=True,
        check=False,
    )
    assert full.returncode == 2, full.stderr
    assert full.stderr.splitlines()[-1].startswith(f"Error: {name} cannot be written")
    assert set(Path().iterdir()) == names
    assert not list(Path("scratch").iterdir())
    killed = subprocess.run([*limited, "SIG_DFL", *line.format(name).split()], check=False)
    assert killed.returncode == -signal.SIGXFSZ
    assert Path(name).read_bytes() == earlier


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_resuming_reaches_the_same_model(shell, stop, monkeypatch):
    make_catalog(4000, 12, text=True).to_csv("in.csv", index=False)
    visits, train_on_block = [], jobs.train_on_block
    monkeypatch.setattr(
        jobs, "train_on_block", lambda *given: visits.append(1) or train_on_block(*given)
    )
    shell.ok("train in.csv --out unbroken")
    all_visits = len(visits)
    line = "train in.csv --out broken --checkpoint-every 0"
    with subprocess.Popen(
        [*COMMAND, *line.split()], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while process.poll() is None and not list(Path("broken.checkpoints").glob("*.checkpoint")):
            time.sleep(0.005)
        process.send_signal(stop)
    assert not Path("broken").exists()
    assert "--resume" in shell.refusal(line)
    assert "other data or other options" in shell.refusal(f"{line} --resume --seed 1")
    shell.ok("train in.csv --out broken --resume")
    assert len(visits) - all_visits < all_visits
    assert safetensors_of("broken") == safetensors_of("unbroken")
    assert not Path("broken.checkpoints").exists()


def safetensors_of(name):
    return {key: array.tobytes() for key, array in safetensors.numpy.load_file(name).items()}
