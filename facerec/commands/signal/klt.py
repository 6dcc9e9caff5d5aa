"""`facerec signal klt`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from facerec.commands import options
from facerec.commands.output import Format, counted, note, printable, say, write_json, write_rows
from facerec.commands.signal import files
from facerec.errors import InputError

if TYPE_CHECKING:
    from facerec.signal.klt import KLT
    from facerec.types import Array

_DEFAULT_FRAME = 64
_TABLE_ROWS = 16


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=files.SOURCE)
@click.option(
    "--information",
    type=files.Number(0, 1, min_open=True),
    metavar="SHARE",
    help="Keep the fewest coefficients with more than this share of the variance.",
)
@click.option("--components", type=click.IntRange(min=1), metavar="K", help="Keep K coefficients.")
@click.option(
    "--frame",
    "frame_length",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Cut recordings into frames.  [default: {_DEFAULT_FRAME} if single, unequal or long]",
)
@click.option("--hop", type=click.IntRange(min=1), metavar="N", help="Samples from frame to frame.")
@files.arrays_option("the coefficients, components, eigenvalues and mean")
@files.restored_option
@files.plot_option("the spectrum and the basis")
@files.reader
@options.output_format
def klt(
    sources: tuple[Path, ...],
    information: float | None,
    components: int | None,
    frame_length: int | None,
    hop: int | None,
    output: Path | None,
    restored: Path | None,
    plot: Path | None,
    reader: files.Reader,
    form: Format,
) -> None:
    """Fit the Karhunen-Loève transform, and compare it with the DCT."""
    if information and components:
        raise click.UsageError("choose --information or --components, not both")
    if restored and restored.exists():
        # Nothing tells an earlier result from a recording.
        raise click.UsageError(f"{restored} exists, so it is left as it is")
    if restored and not (information or components):
        raise click.UsageError("--restored needs --information or --components")
    recordings = reader.read(sources).recordings

    import numpy as np

    from facerec.signal.checks import check_bytes
    from facerec.signal.io.writing import write_signals
    from facerec.signal.klt import KLT

    signals = recordings.at(recordings.sample_rate)
    batches = _batches(signals, frame_length, hop)
    model = KLT(information, components)
    for batch in batches:
        model.partial_fit(batch)
    if restored:
        write_signals(restored, [model.restore(s, hop) for s in signals], recordings.sample_rate)
        note(f"Wrote {restored}")
    if output:
        check_bytes("the coefficients", 16 * model.n_samples_seen_ * model.n_components_)
        files.save_results(
            output,
            coefficients=np.concatenate([model.transform(batch) for batch in batches]),
            components=model.components_,
            eigenvalues=model.eigenvalues_,
            mean=model.mean_,
        )
    if plot:
        from facerec.signal.plots import plot_klt

        files.save_figure(plot_klt(model, printable(f"KLT of {sources[0].name}")), plot)
    _print(model, form)


def _batches(signals: "list[Array]", frame_length: int | None, hop: int | None) -> "list[Array]":
    import numpy as np

    from facerec.signal.checks import MAX_PLANE_LENGTH
    from facerec.signal.recordings import frame

    lengths = {len(signal) for signal in signals}
    is_set = len(signals) > 1 and len(lengths) == 1 and max(lengths) <= MAX_PLANE_LENGTH
    if is_set and not frame_length and not hop:
        return [np.array(signals)]
    length = frame_length or min(_DEFAULT_FRAME, max(1, max(lengths) // 4))
    batches = [frame(signal, length, hop) for signal in signals if len(signal) >= length]
    if not batches:
        raise InputError(f"no recording is as long as a frame of {length:,} samples")
    note(f"Cut {len(batches):,} of {counted(len(signals), 'recording')} into frames of {length:,}")
    return batches


def _print(model: "KLT", form: Format) -> None:
    kept, variances = model.n_components_, model.variances()
    shares, dct_shares = model.energy_compaction(), model.energy_compaction("dct")
    gain, dct_gain = model.coding_gain(), model.coding_gain("dct")
    if form == "json":
        write_json(
            {
                "signals": model.n_samples_seen_,
                "length": len(variances),
                "components": kept,
                "mean_squared_error": float(variances[kept:].sum()),
                "coding_gain_db": {"klt": gain, "dct": dct_gain},
                "eigenvalues": variances.tolist(),
                "energy_compaction": {"klt": shares.tolist(), "dct": dct_shares.tolist()},
            }
        )
        return
    is_table = form == "table"
    rows = [
        {
            "component": i + 1,
            "eigenvalue": f"{variances[i]:10.3e}" if is_table else float(variances[i]),
            "klt_share": float(shares[i]),
            "dct_share": float(dct_shares[i]),
        }
        for i in range(kept)
        if not is_table or i < _TABLE_ROWS or i == kept - 1
    ]
    write_rows(rows, form)
    if is_table:
        say()
        say(
            f"Kept {kept:,} of {len(variances):,} coefficients of "
            f"{counted(model.n_samples_seen_, 'signal')}; "
            f"mean squared error {variances[kept:].sum():.4g} a signal."
        )
        say(f"Coding gain: KLT {gain:.2f} dB, DCT {dct_gain:.2f} dB.")
