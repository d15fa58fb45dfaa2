"""Collects what a cell prints and displays in a worker: plain text and PNG only, within the limits."""

import base64
import io
from typing import Any

from svmlab.grading.sandbox.limits import MAX_IMAGE_BYTES, MAX_IMAGES, MAX_OUTPUT_BYTES

TRUNCATION_NOTICE = "\n[output cut short]\n"
STDOUT_DESCRIPTOR = 1  # the null device, in a worker


class OutputBuffer(io.RawIOBase):
    """A worker's stdout and stderr. It keeps the first MAX_OUTPUT_BYTES and MAX_IMAGES of the current request."""

    name = "<stdout>"

    def __init__(self) -> None:
        self.content = bytearray()
        self.images: list[str] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        """Append `data`, discarding what exceeds MAX_OUTPUT_BYTES + 1 in total, and always return `len(data)`."""
        free_bytes = MAX_OUTPUT_BYTES + 1 - len(self.content)  # The extra byte shows that there was more.
        self.content += data[:free_bytes]
        return len(data)

    def fileno(self) -> int:
        """Return 1, the descriptor of stdout. In a worker that is the null device, so writes to it are not captured."""
        return STDOUT_DESCRIPTOR

    def close(self) -> None:
        """Stay open, since a cell may put a wrapper around the buffer and discard it."""

    def clear_content(self) -> None:
        """Discard both the captured text and the captured images."""
        self.content = bytearray()
        self.images = []

    def create_stream(self) -> io.TextIOWrapper:
        """Return a text stream into this buffer, with all the methods of `sys.stdout`."""
        return io.TextIOWrapper(self, "utf-8", errors="replace", write_through=True)

    def add_display_data(self, bundle: dict[str, Any]) -> None:
        """Add the PNG of the MIME `bundle` to `images`; if it has none, or an image limit is exceeded, write its text.

        HTML is kept as plain text, so that no student's code runs in a browser.
        """
        image = bundle.get("image/png")
        if image and len(self.images) < MAX_IMAGES and len(image) < MAX_IMAGE_BYTES:
            self.images.append(image if isinstance(image, str) else base64.b64encode(image).decode())
        elif bundle:
            text = bundle.get("text/plain", "")
            if text.startswith("<IPython."):  # the placeholder of a display object
                text = bundle.get("text/html") or bundle.get("text/markdown") or bundle.get("text/latex") or text
            self.write(f"{text}\n".encode(errors="replace"))

    def get_text(self) -> str:
        """Return the first MAX_OUTPUT_BYTES of output as text, followed by TRUNCATION_NOTICE if there was more."""
        text = self.content[:MAX_OUTPUT_BYTES].decode(errors="replace")
        return text + TRUNCATION_NOTICE if len(self.content) > MAX_OUTPUT_BYTES else text


OUTPUT = OutputBuffer()
