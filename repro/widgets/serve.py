"""Serve the search widget as a page of its own, on loopback and behind a token."""

import html
import json
import logging
import os
import secrets
import sys
import threading
import webbrowser
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from ipykernel.kernelspec import get_kernel_dict
from voila.app import Voila

KERNEL = "cbir-repro-find"
# Voilà's page links to fonts on another host. A page of private photos talks to nobody else.
POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; frame-ancestors 'none'"


class TokenVoila(Voila):
    """Voilà, announcing an address that works as it is."""

    use_browser = True

    def launch_browser(self) -> None:
        # Voilà's own version leaves out the token. It goes through a private file, since every user of
        # the machine can read a browser's command line.
        page = Path(self.notebook_path).with_name(".open.html")
        page.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(self.address)}">', "utf-8")
        print(f"Open {self.address}", flush=True)
        if self.use_browser:
            threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()

    @property
    def address(self) -> str:
        return f"http://{self.ip}:{self.port}/?token={self.token}"


def serve(place: str, search: str | None, features: str | None, port: int, browser: bool) -> None:
    """Run until interrupted. Each visit to the page gets a kernel, which reopens the search."""
    with TemporaryDirectory(prefix="repro-find-") as scratch:
        # This very interpreter, whatever the user's "python3" kernel is.
        kernel = Path(scratch, ".jupyter", "kernels", KERNEL, "kernel.json")
        kernel.parent.mkdir(parents=True)
        spec = {**get_kernel_dict(), "argv": [sys.executable, "-m", "ipykernel", "-f", "{connection_file}"]}
        kernel.write_text(json.dumps(spec), "utf-8")
        os.environ["JUPYTER_PATH"] = str(kernel.parents[2])
        # The kernel starts in the scratch folder, so relative settings need the present one.
        code = (
            f"import os; os.chdir({str(Path.cwd())!a})\n"
            "from repro.widgets.search_widget import whole_page\n"
            f"whole_page({place!a}, {search!a}, {features!a})"
        )
        metadata = {"title": "Find pictures", "kernelspec": {"name": KERNEL, "display_name": KERNEL}}
        notebook = Path(scratch, "find.ipynb")
        nbformat.write(
            nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)], metadata=metadata), notebook
        )

        server = TokenVoila.instance()
        server.initialize(
            [str(notebook), "--Voila.ip=127.0.0.1", f"--Voila.port={port}", "--Voila.log_level=ERROR"]
        )
        server.token, server.use_browser, server.open_browser = secrets.token_hex(24), browser, True
        server.tornado_settings = {"headers": {"Content-Security-Policy": POLICY}}
        logging.getLogger("tornado.general").setLevel(logging.ERROR)  # It warns of Jupyter's own defaults.
        if os.name == "posix":  # Other users of the machine could listen to a kernel's TCP ports.
            server.config.KernelManager.transport = "ipc"
        server.start()
