"""`train`: the paper's regression model for a head."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from active_localization.commands.console import HEAD_HELP, show

SUMMARY = "make the paper's regression model for a head"


def add_arguments(command: ArgumentParser) -> None:
    """The flags of `train`."""
    add = command.add_argument
    add(
        "--out", type=Path, default=Path("model.json"), metavar="FILE", help="(default: model.json)"
    )
    add("--overwrite", action="store_true", help="replace FILE")
    add("--head", default="", metavar="FILE", help=HEAD_HELP)
    add(
        "--t60",
        type=float,
        nargs="+",
        default=[0, 0.25, 0.5, 0.75],
        metavar="S",
        help="the rooms (default: the paper's four)",
    )
    add("--seed", type=int, default=0, metavar="N", help="chooses the noise (default: 0)")


def run(arguments: Namespace) -> int:
    """Render the grid in each room, fit both variants and write them."""
    import numpy as np

    from active_localization.calibration.training import fit_models, room_samples
    from audition_core.files.outputs import Outputs
    from audition_core.heads.files import load_head
    from localizer.paper.model_files import load_model, save_models
    from localizer.paper.regression import CUES
    from sim_bridge.settings import SceneSettings

    scenes = [SceneSettings(t60_s=t60_s, seed=arguments.seed) for t60_s in arguments.t60]
    head = load_head(arguments.head)
    out = arguments.out
    trained_on = {
        "head": Path(arguments.head).name or "MIT KEMAR",
        "t60_s": arguments.t60,
        "seed": arguments.seed,
    }

    def earlier_model(_: Path) -> list[str]:
        load_model(out, "regression")
        return [out.name]

    with Outputs(out.parent, f"{out.name}.train", earlier_model) as outputs:
        outputs.claim([out.name], arguments.overwrite)
        models = fit_models(
            [room_samples(head, scene.t60_s, scene.seed, progress=True) for scene in scenes]
        )
        with outputs.writing() as stage:
            save_models(models, trained_on, stage / out.name)
    itd_s, ild_db, ic = np.sqrt(np.diag(models["regression"].noise_covariance)).tolist()
    show(
        arguments,
        {
            "file": str(arguments.out),
            "residuals": dict(zip(CUES, (itd_s, ild_db, ic), strict=True)),
        },
        f"Wrote {arguments.out}. "
        f"Residuals: ITD {itd_s * 1e6:.0f} us, ILD {ild_db:.1f} dB, IC {ic:.2f}.",
    )
    return 0
