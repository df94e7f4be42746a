"""Finding the files of a pretrained model: in the user's folder, in the cache, or on the hub."""

from dataclasses import dataclass
from pathlib import Path

from mmdoc.errors import MmdocError


@dataclass(frozen=True)
class HubModel:
    repository: str
    revision: str  # a commit, so that the weights never change under a trained model
    remedy: str  # how the user names a copy of their own

    def file(self, name: str, folder: str | Path = "") -> Path:
        if folder:
            path = Path(folder).expanduser() / name
            if not path.is_file():
                raise MmdocError(f"{folder} has no {name}; it should be a copy of {self.repository}")
            return path

        import huggingface_hub

        try:
            return Path(huggingface_hub.hf_hub_download(self.repository, name, revision=self.revision))
        except Exception as error:  # the client passes on its HTTP library's errors, which share no base
            raise MmdocError(
                f"could not download {name} from huggingface.co/{self.repository} ({type(error).__name__}); "
                f"check the connection, or {self.remedy}"
            ) from error
