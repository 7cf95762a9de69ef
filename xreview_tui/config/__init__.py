"""Where things are kept, and the settings that people write.

The user's file is read first, then the project's. The project's file may be part of the change
under review, so it adds to the user's safeguards, and cannot set the keys in `USER_ONLY`.
"""
