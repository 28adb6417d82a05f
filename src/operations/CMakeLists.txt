cronwright_module(operations PUBLIC config scheduler store PRIVATE runner)
