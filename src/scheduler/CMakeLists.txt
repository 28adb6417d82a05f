cronwright_module(scheduler PUBLIC model)
