cronwright_module(runner PUBLIC model)
