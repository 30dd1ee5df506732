"""The `tempnet` process: interpreter settings, signal handling and exit."""

import contextlib
import gc
import os
import signal
import sys
import threading

from tempnet_cli.commands.root import tempnet
from tempnet_cli.runtime import temp_files
from tempnet_cli.runtime.numpy_config import configure_numpy

_JOIN_TIMEOUT = 0.05


def main() -> None:
    configure_numpy()
    # Start-up allocates many objects and little garbage; collecting would take a fifth of a small job.
    gc.set_threshold(500_000)
    # The handler only records a signal, so a second one cannot interrupt the cleanup.
    received_signals: list[int] = []
    for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(signal_number) is not signal.SIG_IGN:
            signal.signal(signal_number, lambda number, _: received_signals.append(number))
    exit_status = [1]
    # Python runs handlers between the main thread's instructions, so that thread must never enter a kernel.
    command_thread = threading.Thread(target=_run_command, args=(exit_status,), daemon=True)
    command_thread.start()
    while command_thread.is_alive() and not received_signals:
        command_thread.join(_JOIN_TIMEOUT)
    if received_signals:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115  # The command fails once its files are gone.
    temp_files.remove_all()
    if received_signals:
        signal.signal(received_signals[0], signal.SIG_DFL)
        signal.raise_signal(received_signals[0])
        os._exit(128 + received_signals[0])  # PID 1 of a container ignores the default action.
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, AttributeError):
            stream.flush()
    os._exit(exit_status[0])  # Skips abandoned tasks and the libraries' slow teardown.


def _run_command(exit_status: list[int]) -> None:
    try:
        tempnet(prog_name="tempnet", obj=sys.argv[1:])  # Error messages repeat the arguments.
    except SystemExit as system_exit:
        exit_status[0] = int(system_exit.code or 0)


if __name__ == "__main__":
    main()
