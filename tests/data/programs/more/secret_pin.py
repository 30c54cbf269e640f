import secrets
def play():
    return secrets.randbelow(10) == 7 and secrets.choice("abc") == "a"
