import signal

import numba
import numpy as np
import pytest

from ocperception.kernels.interrupts import interruptible


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX timers")
def test_ctrl_c_inside_a_kernel_stays_a_keyboard_interrupt():
    @numba.njit
    def busy(values):
        for _ in range(1000):
            values = np.sin(values)
        return values, values

    @interruptible
    def work():
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
        while True:
            busy(np.ones(1000))

    busy(np.ones(1))
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            work()
    finally:
        signal.signal(signal.SIGVTALRM, before)


def test_other_system_errors_pass():
    @interruptible
    def fail():
        raise SystemError("broken") from ValueError()

    with pytest.raises(SystemError, match="broken"):
        fail()
