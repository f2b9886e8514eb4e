"""The ten streams of the CCON paper."""

import warnings
from pathlib import Path

import numpy as np

from spiking_ccon._system.cache_folder import cache_folder
from spiking_ccon.errors import UserError
from spiking_ccon.streams.any_source import open_stream
from spiking_ccon.streams.built_in import STREAMS, Data, shuffled
from spiking_ccon.streams.rows import Rows
from spiking_ccon.tables.options import Known, Reading

NAMES = ("sea", "circles", "waveform", "iris", "wine", "vehicle", "balance", "liver", "vertebral", "diabetes")
DRIFTING = ("circles", "sea")
OPENML_IDS = {"vehicle": 54, "liver": 8, "vertebral": 1523, "diabetes": 37}


def paper_stream(name: str, folder: Path | None) -> Rows:
    """A file in `folder` is taken in its own order, and before a built-in stream of that name."""
    files = sorted(each for each in folder.iterdir() if each.name.lower().partition(".")[0] == name) if folder else []
    if files:
        chunks = list(open_stream(files[0], Reading(), Known()).chunks())
        values = np.concatenate([chunk.values for chunk in chunks])
        if chunks[0].categories or np.isnan(values).any():
            raise UserError(f"{files[0]} must hold only numbers as inputs, with none missing.")
        return Rows(chunks[0].columns, values, [label for chunk in chunks for label in chunk.labels])
    if folder and name not in STREAMS:
        raise UserError(f"{folder} has no {name}.csv.")
    data = STREAMS[name]() if name in STREAMS else _from_openml(name)
    return Rows(tuple(data.names), data.values, data.labels.tolist())


def _from_openml(name: str) -> Data:
    from sklearn.datasets import fetch_openml

    # Like most papers, we take liver's selector field for its label. OpenML warns that it is no diagnosis.
    label = "selector" if name == "liver" else "default-target"
    try:
        with warnings.catch_warnings(action="ignore"):
            found = fetch_openml(
                data_id=OPENML_IDS[name],
                target_column=label,
                as_frame=True,
                data_home=str(cache_folder()),
                n_retries=1,
            )
    except (OSError, ValueError) as error:
        raise UserError(
            f"Could not fetch {name} from OpenML ({error}). Give --data DIR, a folder with "
            f"{', '.join(each + '.csv' for each in OPENML_IDS)}."
        ) from None
    return shuffled(Data(list(found.feature_names), found.data.to_numpy(float), found.target.to_numpy(str)))
