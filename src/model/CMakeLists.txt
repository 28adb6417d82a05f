cronwright_module(model PUBLIC base expr io schedule)
