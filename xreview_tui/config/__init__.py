"""Where things are kept, and the settings that people write.

The user's file is read first, and the project's wins over it. That one may be part of the change
under review, so it cannot set the keys in `USER_ONLY`, nor drop the user's checks, secret patterns,
`approve` or `hook.require_check`. It can loosen other things: its `secrets.allow` adds to theirs.
"""
