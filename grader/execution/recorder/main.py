"""Starts an IPython kernel with the recorder in it, and numbers each cell's top-level statements."""

import ast
import contextlib
import importlib
import os
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import msgspec
from ipykernel.iostream import IOPubThread, OutStream
from ipykernel.kernelapp import IPKernelApp
from IPython.core.error import UsageError
from traitlets.config import Config

from grader.execution.protocol.messages import KernelSetup, Stepped
from grader.execution.recorder import carrying_on, compat, imports, machine_faults, semaphores
from grader.execution.recorder.adapters import torch_import
from grader.execution.recorder.adapters.keras_import import KerasFinder
from grader.execution.recorder.adapters.matplotlib_figures import Figures
from grader.execution.recorder.cell_tests import CellTests
from grader.execution.recorder.channel import Channel
from grader.execution.recorder.functions import Functions
from grader.execution.recorder.patching import wrap
from grader.execution.recorder.path_redirects import Paths
from grader.execution.recorder.raw_output import RawOutput
from grader.execution.recorder.seeds import Seeds
from grader.execution.recorder.swallowed_errors import SwallowedErrors, describe
from grader.execution.recorder.written_files import Files
from grader.records.cell_tests import CellTest
from grader.records.codec import loads

# A kernel imports these as it starts. Imported once before forking, they keep no notebook waiting.
for _module in (
    "ipykernel.ipkernel",
    "IPython.core.completerlib",
    "IPython.core.magics.execution",
    "IPython.core.oinspect",
    "IPython.extensions.storemagic",
    "matplotlib_inline.backend_inline",
    "tornado.platform.asyncio",
    "tornado.queues",
):
    with contextlib.suppress(ImportError):
        importlib.import_module(_module)


class Recorder:
    def __init__(self, kernel: Any, channel: Channel, setup: KernelSetup) -> None:
        self._kernel, self._channel, self._stops = kernel, channel, dict(setup.stops)
        self._cell, self._step, self._nested = -1, -1, False
        self._setup, self._mark, self._carrying_on = setup, 0, False
        # The notebook may replace `sys.stdout` while these still hold text.
        self._streams = (sys.stdout, sys.stderr)
        # A flush that gave up, as on a stalled machine, would leave its text to a later statement.
        OutStream.flush_timeout = None  # type: ignore[assignment]
        shell = kernel.shell
        # Before anything is wrapped, as in a forked kernel. Nobody listens to the channel yet.
        models = importlib.import_module(f"{__package__}.models") if setup.requests.models else None
        compat.install(shell)
        machine_faults.announce_signals(channel)
        imports.report(channel, shell)
        SwallowedErrors(channel, shell, lambda: (self._cell, self._step))
        Paths(setup.data_files, shell.user_ns)
        seeds = Seeds(channel, setup.forced_seed, shell.user_ns)
        torch_import.install(setup.forced_seed or 0)
        Figures(channel, lambda: (self._cell, self._step))
        self._models = None
        if models:
            libraries = setup.requests.libraries
            self._models = models.Models(channel, seeds, libraries, lambda: (self._cell, self._step))
        KerasFinder(self._models.watch_keras if self._models else lambda: None)
        self._files = Files(channel, setup.requests.files)
        self._functions = Functions(channel, setup.requests, shell.user_ns)
        kernel.try_functions = self._try_functions
        # The number of each cell, by the file name of its code.
        self._numbers: dict[str, int] = {}
        self._tests = CellTests(
            shell, self._numbers, lambda error: machine_faults.report_full_disk(channel, error)
        )
        kernel.run_test, self._after_test = self._run_test, False
        self._run_nodes, shell.run_ast_nodes = shell.run_ast_nodes, self._run_cell
        shell.events.register("pre_run_cell", self._begin_cell)
        shell.events.register("post_run_cell", self._end_cell)
        # Last, so that a failure to start still reaches the instructor's terminal.
        self._raw_output = [RawOutput(1, sys.stdout), RawOutput(2, sys.stderr)]

    def _begin_cell(self, request: Any) -> None:
        if not self._nested:
            self._cell, self._step, self._carrying_on = self._cell + 1, -1, False
            self._label_outputs(0)
            # Tests that follow one another count as one cell.
            if request.store_history or not self._after_test:
                exec(self._setup.requests.before_each_cell, self._kernel.shell.user_ns)
            self._after_test = not request.store_history
            # Python may not notice a module that was written just after it last listed the folder.
            with contextlib.suppress(OSError):
                sys.path_importer_cache.pop(os.getcwd(), None)  # noqa: PTH109

    def _end_cell(self, _: object) -> None:
        if self._models:
            self._models.notice_patches()

    async def _run_cell(
        self, nodes: list[ast.stmt], name: str, interactivity: str, compiler: Any, result: Any
    ) -> bool:
        """Runs a cell, or the body of a magic such as `%%capture`. Returns whether an error stopped it."""
        if self._cell < len(self._setup.numbers) and not self._after_test:
            self._numbers[name] = self._setup.numbers[self._cell]
        for node in nodes:
            shown = interactivity if node is nodes[-1] or interactivity == "all" else "none"
            if not self._nested and self._step + 1 >= self._stops.get(self._cell, sys.maxsize):
                break
            with contextlib.nullcontext() if self._nested else self._top_level_statement():
                result.error_before_exec = result.error_in_exec = None
                failed = await self._run_nodes([node], name, shown, compiler, result)
                if failed and not self._survives(node, result):
                    return True
        return False

    def _survives(self, node: ast.stmt, result: Any) -> bool:
        """Reports a statement's error. Returns whether the cell goes on, which its first error decides."""
        error = result.error_before_exec if result.error_in_exec is None else result.error_in_exec
        machine_faults.report_full_disk(self._channel, error)
        # IPython prints these two as plain text, without a traceback of the usual kind.
        is_printed = isinstance(error, UsageError | BaseExceptionGroup) and sys.stderr in self._streams
        self._publish("failed" if is_printed else "failed_unseen", describe(error))
        self._carrying_on = self._carrying_on or carrying_on.fails_only_here(self._setup, self._cell, error)
        if self._carrying_on:
            carrying_on.import_the_rest(node, self._kernel.shell.user_ns)
        return self._carrying_on

    @contextlib.contextmanager
    def _top_level_statement(self) -> Iterator[None]:
        self._step += 1
        # Outputs and claims travel separately, so the step is announced on both routes.
        self._label_outputs(self._step)
        self._channel.tell(Stepped(step=self._step))
        self._nested, sent = True, self._kernel.session.message_count
        try:
            yield
        finally:
            self._nested = False
            self._deliver_output(sent)
            if self._models:
                self._models.end_statement()
            self._files.notice()
            self._functions.notice((self._cell, self._step))

    def _label_outputs(self, step: int) -> None:
        """Every message from now on says which statement it is from."""
        self._kernel.session.metadata = {"step": step}

    def _publish(self, kind: str, value: object) -> None:
        """Sends a value by the outputs' route, after everything that has been printed."""
        self._flush()
        self._send(kind, value)

    def _flush(self) -> None:
        replaced = [stream for stream in (sys.stdout, sys.stderr) if stream not in self._streams]
        for stream in (*replaced, *self._streams):
            with contextlib.suppress(Exception):
                stream.flush()

    def _send(self, kind: str, value: object) -> None:
        self._kernel.send_response(self._kernel.iopub_socket, kind, {kind: value})

    def _deliver_output(self, sent_before: int) -> None:
        """Waits until the grader has a statement's output. What is only queued would die with the kernel."""
        for output in self._raw_output:
            output.forward()
        self._flush()
        if self._kernel.session.message_count == sent_before:
            return
        self._mark += 1
        self._send("mark", self._mark)
        while not self._channel.has_arrived(self._mark):
            self._send("mark", self._mark)

    def _run_test(self, encoded: bytes) -> None:
        outcome = self._tests.run(msgspec.json.decode(encoded, type=CellTest))
        self._publish("tested", msgspec.json.encode(outcome).decode())

    def _try_functions(self, first: int) -> None:
        """The grader's last request. Whatever else the functions do is not the notebook's work."""
        self._functions.try_from(first)
        self._channel.is_muted = True


def main(connection: Any, argument: bytes) -> None:
    setup = loads(argument, KernelSetup)
    # Nothing may reach the instructor's terminal, except why a kernel failed to start.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    # No debugger will attach, and importing one would slow every start.
    sys.modules["debugpy"] = None  # type: ignore[assignment]
    config = Config()
    config.HistoryManager.enabled = False
    # On Windows it would warn the student that its loopback connection is not encrypted.
    config.IPKernelApp.log_level = "ERROR"
    config.IPKernelApp.ignore_cwd = True
    config.InteractiveShell.colors = "nocolor"
    app = IPKernelApp.instance(config=config, connection_file=setup.connection_file, capture_fd_output=False)
    if sys.platform == "linux":
        semaphores.install()
    # The pipe that carries a forked child's output is a TCP port.
    wrap(
        IOPubThread, "__init__", lambda original, *args, **kwargs: original(*args, **kwargs | {"pipe": False})
    )
    wrap(IPKernelApp, "init_iopub", _without_dropping)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        app.initialize([])
    Recorder(app.kernel, Channel(connection, setup.largest_claim), setup)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_print_raw)
    # The notebook's folder comes last, so that nothing in it stands in for a library or the recorder.
    sys.path.append("")
    # Compiled files are dated to the second, and would outlive a module that is written again.
    sys.dont_write_bytecode = True
    connection.send_bytes(b"ready")
    app.start()


def _without_dropping(original: Any, app: Any, context: Any) -> None:
    """ZeroMQ would discard outputs once a thousand are waiting."""
    context.sndhwm = 0
    original(app, context)


def _print_raw() -> None:
    """A forked child cannot use the kernel's sockets."""
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
