cronwright_module(operations PUBLIC scheduler store)
