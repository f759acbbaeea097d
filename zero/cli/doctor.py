from typing import Annotated

import typer
from msgspec.structs import replace

from zero.cli import options
from zero.cli.output import print_finding, print_json
from zero.registry import Registry
from zero.registry.advice import for_home
from zero.runtime.console import say


def command(
    mend: Annotated[bool, typer.Option("--repair", help="Rebuild the registry from what is on disk.")] = False,
    cpu: options.Cpu = False,
    gpu: options.Gpu = False,
    tpu: options.Tpu = False,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Check devices, versions, the database and every hash. The exit status is 1 if a problem remains.

    Example: zero doctor --repair
    """
    from zero.runtime.devices import keep_to_cpu
    from zero.upkeep.checks import examine
    from zero.upkeep.repair import Repair, repair

    if (asked := options.platform(cpu, gpu, tpu)) == "cpu":
        keep_to_cpu()
    done, registry = repair(Registry(home)) if mend else Repair(), Registry(home)
    findings = [replace(each, detail=for_home(registry, each.detail)) for each in examine(registry, asked)]
    ok = all(each.ok for each in findings)
    if json:
        print_json({"ok": ok, "checks": findings, "repaired": done.repaired, "lost": done.lost})
    else:
        for each in findings:
            print_finding(each)
        for title, lines in (("Repaired", done.repaired), ("Could not recover", done.lost)):
            if lines:
                say(f"\n{title}:", *(f"  {line}" for line in lines))
        if mend and not done.repaired and not done.lost:
            say("\nThere was nothing that --repair could mend.")
    raise typer.Exit(0 if ok else 1)
