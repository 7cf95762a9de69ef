"""A terminal that changes its size while the control room is busy."""

from textual import events
from textual.geometry import Size

from tests.ui.stories import answered, room_of


async def test_two_sizes_in_the_queue_end_at_the_terminals(project, monkeypatch):
    answered(project)
    async with room_of(project, size=(120, 40)) as user:
        screen, posted = user.app.screen, []
        post = screen.post_message

        def post_until_it_loops(message):
            posted.extend([message] * isinstance(message, events.Resize))
            return len(posted) < 20 and post(message)

        with monkeypatch.context() as patch:
            patch.setattr(screen, "post_message", post_until_it_loops)
            for size in (Size(100, 30), Size(120, 40)):
                screen.post_message(events.Resize(size, size))
                screen.call_later(lambda: None)  # Or Textual would merge the two.
            await user.waits_until(lambda: not screen.message_queue_size)
        assert len(posted) < 20 and screen.outer_size == Size(120, 40)
