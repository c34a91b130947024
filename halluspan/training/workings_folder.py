"""What `encoder.workings` hands to the trees: the weights of the network that writes formulas."""

from halluspan.model.folder import model_folder
from halluspan.storage import MANIFEST, read_manifest
from halluspan.training.workspace import Workspace
from halluspan.workings.checker import WEIGHTS_FILE, Workings

KIND, VERSION = "workings", 1
FOLDER = "workings"


def workings_for(workspace: Workspace) -> Workings:
    """Those trained in this workspace, or else the shipped ones."""
    folder = workspace.runs / FOLDER
    if not (folder / MANIFEST).exists():
        return Workings.load(model_folder("fast") / WEIGHTS_FILE)
    read_manifest(folder, KIND, VERSION)
    return Workings.load(folder / WEIGHTS_FILE)
