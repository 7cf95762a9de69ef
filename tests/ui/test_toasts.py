from textual.widgets import _toast

from tests.ui.stories import room_of


async def test_a_toast_that_expires_as_it_is_drawn_goes_and_freezes_nothing(project, monkeypatch):
    delays, make, set_timer = [], _toast.Toast.__init__, _toast.Toast.set_timer

    def made_late(toast, notification):
        notification.raised_at -= 60
        make(toast, notification)

    def timed(toast, delay, callback):
        delays.append(delay)
        return set_timer(toast, abs(delay), callback)  # A wrong one would hang the test.

    monkeypatch.setattr(_toast.Toast, "__init__", made_late)
    monkeypatch.setattr(_toast.Toast, "set_timer", timed)
    async with room_of(project) as user:
        user.app.say("Too late.")
        await user.waits_until(lambda: delays)
        assert min(delays) > 0
        await user.waits_until(lambda: not user.app.screen.query(_toast.Toast))
