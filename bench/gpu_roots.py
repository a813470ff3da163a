"""Unpacks packages of Debian unstable into a folder, leaving the system as it is."""

from pathlib import Path

import process

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def install(folder: Path, architecture: str, packages: list[str]) -> Path:
    """Returns the root of a file system that has `packages` and all that they need."""
    root, done = folder / "root", folder / "installed"
    if done.exists():
        return root
    process.log(f"installing {', '.join(packages)} in {folder}")
    for part in "lists/partial", "debs/partial", "root/usr":
        (folder / part).mkdir(parents=True, exist_ok=True)
    (folder / "status").touch()
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirrors = process.run(query).split()
    if not mirrors:
        raise process.BenchError("apt knows no mirror of Debian; run apt-get update")
    source = f"deb [signed-by={KEYRING}] {mirrors[0]} unstable main\n"
    (folder / "sources.list").write_text(source)
    settings = {
        "Dir::State::Lists": folder / "lists",
        "Dir::State::status": folder / "status",
        "Dir::Cache": folder,
        "Dir::Cache::archives": folder / "debs",
        "Dir::Etc::SourceList": folder / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "APT::Architecture": architecture,
        "APT::Architectures": architecture,
    }
    apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
    process.run([*apt, "update"])
    flags = ["-y", "--download-only", "--no-install-recommends"]
    process.run([*apt, "install", *flags, *packages])
    for name in "lib", "lib64":
        (root / name).unlink(missing_ok=True)
        (root / name).symlink_to(f"usr/{name}")
    for package in (folder / "debs").glob("*.deb"):
        process.run(["dpkg", "-x", package, root])
        package.unlink()
    done.touch()
    return root
