"""The supervisor's entry point."""

import os

if __name__ == "__main__":
    # The first process exits at once, so that ending the caller's process tree spares the review.
    if os.fork():
        os._exit(0)
    from xreview_tui.workflow.runner import main

    main()
    os._exit(0)
