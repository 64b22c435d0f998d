"""One module a game whose OCAtari objects were compared with the screen, with an `AuditedGame` called `GAME`."""
