"""The example company of `serve --demo`, made from fixtures/ by the functions that a real one would go through.

`loading` needs no model, so that the server starts at once. `finishing` is for the worker, once it has the models.
The fixtures say only what people and the assistant said and did. Every gap, count and verdict is Kebivo's own.
"""
