"""Find the networks' files, and check that they are the published ones."""

import hashlib
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from facerec.errors import ErrorKind, ModelError
from facerec.imaging.networks.loading import once
from facerec.types import NetworkFolder

_DLIB_PACKAGE = "face_recognition_models"


@dataclass(frozen=True)
class Weights:
    """A published file. It is on the Hugging Face hub in `repository`, or else one of dlib's."""

    file: str
    sha256: str
    repository: str | None = None

    def read(self, models: NetworkFolder) -> tuple[Path, bytes]:
        """The file's place and its checked content. A copy in the folder `models` comes first."""
        path = self._find(models)
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise ModelError(
                f"{path} is damaged or another network: its SHA-256 is not {self.sha256}; "
                f"replace it with the one from {self._origin}",
                ErrorKind.DAMAGED,
            )
        return path, content

    @property
    def _origin(self) -> str:
        if self.repository:
            return f"https://huggingface.co/{self.repository}"
        return "https://github.com/davisking/dlib-models"

    def _find(self, models: NetworkFolder) -> Path:
        if models is None:
            return self._downloaded(self.repository) if self.repository else self._installed()
        # Whoever names a folder means its files, and may not want anything fetched.
        path = Path(models).expanduser() / self.file
        if not path.is_file():
            raise ModelError(
                f"{path} is missing; get it from {self._origin} and put it there",
                ErrorKind.NOT_FOUND,
            )
        return path

    def _installed(self) -> Path:
        # Importing the package would need pkg_resources, which setuptools has dropped.
        package = find_spec(_DLIB_PACKAGE)
        for folder in (package and package.submodule_search_locations) or ():
            if (path := Path(folder, "models", self.file)).is_file():
                return path
        raise self._missing("is not installed", "run `pip install face-recognition-models`")

    def _downloaded(self, repository: str) -> Path:
        try:
            from huggingface_hub import hf_hub_download, try_to_load_from_cache
        except ImportError:
            raise self._missing(
                "needs downloading", "run `pip install '.[onnx]'` in facerec's folder"
            ) from None
        # The checksum pins the file, so the hub need not be asked for a newer one.
        if isinstance(cached := try_to_load_from_cache(repository, self.file), str):
            return Path(cached)
        try:
            return Path(hf_hub_download(repository, self.file))
        except Exception as error:  # Which kinds depends on the HTTP client that the release uses.
            cause = f"could not be downloaded ({type(error).__name__})"
            raise self._missing(cause, "try again") from error

    def _missing(self, problem: str, remedy: str) -> ModelError:
        return ModelError(
            f"{self.file} {problem}: {remedy}, or get it from {self._origin}, "
            "put it in a folder and name that with --models",
            ErrorKind.NOT_FOUND,
        )


@dataclass(frozen=True)
class OwnWeights:
    """A user's own file. `file` is its absolute path."""

    file: str

    @property
    def sha256(self) -> str:
        """That of the file as it was when this process first needed it."""
        return _checksum(self)

    def read(self, models: NetworkFolder = None) -> tuple[Path, bytes]:
        """The file's place and its content."""
        try:
            return Path(self.file), Path(self.file).read_bytes()
        except OSError as error:
            raise ModelError(
                f"{self.file}: {str(error.strerror).lower()}; if a gallery's network has moved, "
                "run `facerec refit GALLERY --features FILE.onnx`",
                ErrorKind.NOT_FOUND,
            ) from None


@dataclass(frozen=True)
class BundledWeights:
    """One of the networks that come with facerec."""

    name: str

    @property
    def path(self) -> Path:
        return Path(__file__).with_name("bundled") / f"{self.name}.onnx"

    @property
    def sha256(self) -> str:
        return _checksum(self)

    def read(self) -> tuple[Path, bytes]:
        """The file's place and its content."""
        return self.path, self.path.read_bytes()


@once
def _checksum(weights: OwnWeights | BundledWeights) -> str:
    return hashlib.sha256(weights.read()[1]).hexdigest()


DLIB_NETWORK = Weights(
    "dlib_face_recognition_resnet_model_v1.dat",
    "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
)
YUNET = Weights(
    "face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    "opencv/face_detection_yunet",
)
SFACE = Weights(
    "face_recognition_sface_2021dec.onnx",
    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    "opencv/face_recognition_sface",
)
