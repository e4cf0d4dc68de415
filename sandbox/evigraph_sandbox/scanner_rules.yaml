# Kingfisher's own rules know each provider's exact format. These add secrets that have none, by
# the name that they are given. Data sets call their ids `token` and `key`, so those two names
# count only where code assigns to them. Configuration files are also read by their own parsers.
rules:
  - id: evigraph.sk-key
    name: A key in the style that model providers share
    pattern: '(?:\b|\\n)(sk-[\w-]{0,200}[A-Za-z0-9]{16}[\w-]{0,200})'
    min_entropy: 3.3
    pattern_requirements: &with_digits
      min_digits: 1
  - id: evigraph.named-key
    name: A random value under the name of a key
    pattern: |
      (?x)
      (?: (?: (?i:(?:api|access|auth|secret|private|refresh|license|bot)[_.-]?(?:key|token))
            | (?i:secret) | KEY | TOKEN
          ) (?:\\?["']\]?)? (?::\ str)? \ {0,3}[:=]
        | (?:\b|_)(?:key|token) (?: = | \ {0,3}=\ {0,3}\\?["'] ) | \btoken: | \blogin\x20
        | (?:get|getenv|setdefault)\(["']\w{0,60}(?:KEY|TOKEN|SECRET)["'],
        | --(?:[a-z]{1,12}[_-])?(?:api[_-]?key|token|secret)[\ =]
        | "username":\ ?"[^"\n]{1,60}",\s{0,8}"key":
        | \bBearer
      )
      \ {0,3}\\?["']?
      ( [\w-]{0,60}[A-Za-z0-9+/]{16}[\w+/=-]{0,200} | [0-9a-f]{8}-[0-9a-f-]{27} )
      (?:[\\"'\s,;&]|$)
    min_entropy: 3.3
    pattern_requirements:
      min_digits: 2
  - id: evigraph.password
    name: A password in quotes
    pattern: |
      (?xi)
      (?: (?: pass(?:word|wd|phrase) | (?:db|sql|smtp|ftp|admin|proxy)_?(?:pass|pwd?) )
          (?: (?:\\?["']\])? (?::\ str)? \ {0,3}= | (?:\\?["'])?: )
        | (?:get|getenv|setdefault)\(["']\w{0,60}(?:password|_pass|_pwd)["'],
        | auth\ ?=\ ?\w{0,20}\(["'][^"'\n]{1,60}["'],
      )
      \ {0,3}\\?["'] ([^\s"'\\$%{<*,.()][^\s"'\\{]{5,99}) \\?["']
    min_entropy: 2
  - id: evigraph.password-setting
    name: A password with a digit, which needs no quotes to be told from code or prose
    pattern: |
      (?xi)
      (?: pass(?:word|wd|phrase) | ;pwd ) ["']? \ {0,3}[:=]\ {0,3}
      ["']? ([a-z0-9][\w!@\#$%^&*+/=-]{0,60}[a-z][\w!@\#$%^&*+/=-]{3,60}) (?:["';]|\r?\n|$|\ +\#|\ \w+=)
    min_entropy: 2
    pattern_requirements: *with_digits
  - id: evigraph.password-option
    name: The same after an option, in a command that code or prose quotes
    pattern: |
      (?xi)
      --(?:[a-z]{1,12}[_-])?pass(?:word|wd|phrase) (?: \ {1,3}["']? | ["'],\ ?["'] )
      ([a-z0-9][\w!@\#$%^&*+=-]{5,99}) (?:[\\"'`;\s]|$)
    min_entropy: 2
    pattern_requirements: *with_digits
  - id: evigraph.url-password
    name: A password in an address of any scheme
    pattern: '\w://[\w.%+-]{0,64}:([^\s/@"''$%{<*][^\s/@"''{]{3,99})@[\w.-]'
    min_entropy: 1
  - id: evigraph.netrc
    name: A login in the format of .netrc
    pattern: '\bmachine\s{1,9}\S{1,99}\s{1,9}login\s{1,9}\S{1,99}\s{1,9}password\s{1,9}(\S{4,200})'
    min_entropy: 1
