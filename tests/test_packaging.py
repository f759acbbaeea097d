import tomllib

from helpers import ROOT


def test_the_package_list_names_every_package():
    folders = [
        (ROOT / "zero", "zero"),
        *((ROOT / top, f"zero.{top}") for top in ("arena", "migrations", "registry", "trainer")),
    ]
    found = {
        ".".join([name, *path.parent.relative_to(folder).parts])
        for folder, name in folders
        for path in folder.rglob("*.py")
    }
    assert set(tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]) == found
