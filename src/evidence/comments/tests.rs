use proptest::prelude::*;

use super::languages::LANGUAGES;
use super::*;
use crate::testing::seeded;

/// In each sample every comment says "yes", and every look-alike says "no".
const SAMPLES: &[(&str, &str)] = &[
    (
        "a.py",
        "x = a // no\ny = '# no' # yes\nq = \"\"\"\n-- no\n# no\n\"\"\"\nrun(\n  \"\"\"no\"\"\"\n)\ndef f():\n    r'''yes'''\n",
    ),
    (
        "a.rs",
        "//! yes\nfn f<'a>(no: &'a str) {} // yes\nlet c = '\"'; /* yes /* yes */ yes */\nr#\"\" // no\"#; \"\n// no\"; br\"\\\"; // yes",
    ),
    (
        "a.c",
        "#include <no.h>\nchar *u = \"http://no\"; /* yes */\nchar q = '\\''; // yes\n\"a\\\n/* no */\";",
    ),
    (
        "a.cpp",
        "auto s = R\"x()\" // no\n)x\"; int n = 1'000; // yes",
    ),
    (
        "a.js",
        "const r = /[/*]no\\//; // yes\nx = a / b; // yes / yes\nt = `${f(`// no`)} // no\n/* no */`; /* yes */\n<a>it's https://no</a>",
    ),
    ("a.go", "s := `\\` // yes\nt := `\n// no`"),
    ("a.java", "String s = \"\"\"\n // no\n\"\"\"; /** yes */"),
    ("a.cs", "var p = @\"c:\\\"; // yes"),
    (
        "a.kt",
        "val s = \"${f(\"// no\")}\" /* yes /* yes */ yes */",
    ),
    ("a.swift", "let s = #\"\" // no\"# // yes"),
    (
        "a.rb",
        "s = \"#{h[\"# no\"]}\" # yes\nq = <<~SQL # yes\n  # no\n  SQL\nx =~ /#no/\n%w(#no)\na.map { |s| s } # yes | yes\n=begin\nyes\n=end\nlist << item # yes",
    ),
    (
        "a.pl",
        "my $n = $#no; # yes\ns#no#no#; # yes\n$x =~ s/'/\"/; # yes\n\n=head1 yes\n\n=cut\n",
    ),
    (
        "a.php",
        "<p>it's # no</p><?php #[no]\n$a = <<<'T'\n// no\nT;\n# yes\n?> // no",
    ),
    (
        "run",
        "#!/usr/bin/env -S bash no\necho $#no ${#no} a#no \\' # yes\ncat << 'EOF'\n# no\nEOF\nx=\"$(echo \"# no\")\" # yes\necho $((1<<n))\n# yes",
    ),
    (
        "a.lua",
        "s = [[-- no]] --[==[ yes ]]\nyes ]==] x = 1 -- yes",
    ),
    ("a.sql", "select '-- no', 'it''s' -- yes"),
    (
        "a.hs",
        "{-# no #-}\nf x' = x' --> no -- yes\n{- yes {- yes -} yes -}",
    ),
    ("a.ml", "let f = (*) no (* yes (* yes *) yes *)"),
    ("a.ex", "@doc \"\"\"\nyes\n\"\"\"\n~r/#no/ # yes"),
    (
        "a.html",
        "<p>it's // no</p><!-- yes --><script>'<!-- no -->' // yes\n</script><style>/* yes */</style>",
    ),
    ("a.xml", "<![CDATA[<!-- no -->]]><!-- yes -->"),
    (
        "a.md",
        "# no\n`<!-- no -->`\n```\n<!-- no -->\n```\n<!-- yes -->",
    ),
    ("a.scss", "a { b: url(//no/x); color: #no } // yes"),
    (
        "a.yml",
        "a: it's x#no # yes it's\nb: '# no'\nc: | # yes\n  # no\n\n  # no\nrun: |\n  # yes\n",
    ),
    ("a.toml", "a = 'c:\\' # yes\nb = '''\n# no'''"),
    ("setup.cfg", "a = b;no ; yes"),
    ("a.tf", "a = <<-EOT\n # no\n EOT\n// yes"),
    ("Dockerfile.dev", "RUN a # no\n  # yes"),
    ("src/Makefile", "A = \\#no # yes"),
    ("config.h.in", "#undef no /* yes */"),
    ("a.ps1", "<# yes #> $a = 'c:\\' # yes"),
    ("a.tcl", "set colour #no ; # yes"),
    ("a.tex", "50\\% no % yes"),
    ("a.zig", "const s =\n  \\\\ // no\n; // yes"),
    ("unknown.xyz", "# no\n// no"),
];

#[test]
fn comments_are_told_from_what_looks_like_them() {
    for (path, sample) in SAMPLES {
        for sample in [sample.to_string(), sample.replace('\n', "\r\n")] {
            let comments = scan(path, &sample);
            let said: String = comments
                .blocks
                .iter()
                .map(|block| block.text.as_str())
                .collect();
            let code: String = (1..=20).map(|line| comments.code(line)).collect();
            let count = |text: &str| (text.matches("yes").count(), text.matches("no").count());
            assert_eq!(count(&said), (count(&sample).0, 0), "{path}: {said}");
            assert_eq!(count(&code), (0, count(&sample).1), "{path}: {code}");
        }
    }
}

#[test]
fn blocks_lose_their_markers_and_keep_their_lines() {
    let source = "/*********\n * Why:\n *   because\n *********/\nint a; // first\n       // more\n// own\n/// doc\nf(/* x */1);\n";
    let comments = scan("a.c", source);
    let seen: Vec<_> = comments
        .blocks
        .iter()
        .map(|b| {
            (
                b.first_line,
                b.last_line,
                b.text.as_str(),
                b.trails_code,
                b.is_doc,
            )
        })
        .collect();
    assert_eq!(
        seen,
        [
            (1, 4, "\nWhy:\n  because\n", false, false),
            (5, 6, "first\nmore", true, false),
            (7, 7, "own", false, false),
            (8, 8, "doc", false, true),
            (9, 9, "x", true, false),
        ]
    );
    assert_eq!(comments.blocks[0].line_at(8), 3);
    assert_eq!(
        [0, 2, 5, 9, 99].map(|line| comments.code(line)),
        ["", "", "int a;", "f( 1);", ""]
    );
}

#[test]
fn a_docstring_is_dedented() {
    let comments = scan(
        "a.py",
        "def f():\n    \"\"\"Waits.\n\n    Because.\n    \"\"\"\n",
    );
    assert_eq!(comments.blocks[0].text, "Waits.\n\nBecause.\n");
    assert!(comments.blocks[0].is_doc);
}

#[test]
fn prose_files_are_known_by_name() {
    assert!(
        ["docs/a.md", "CHANGES", "README.rst"]
            .into_iter()
            .all(is_prose_file)
    );
    assert!(
        !["CMakeLists.txt", "history.c", "Makefile"]
            .into_iter()
            .any(is_prose_file)
    );
}

/// Each of these would take minutes if every opener were followed to the end of the file.
#[test]
fn a_large_file_of_openers_that_never_close_is_read_to_its_end() {
    for (path, opener, comment) in [
        ("a.rb", "x = <<A %w(\n", "# end"),
        ("a.lua", "[[\n", "-- end"),
        ("a.rs", "r#\"\"\n", "// end"),
    ] {
        let comments = scan(path, &(opener.repeat(100_000) + comment));
        assert_eq!(comments.blocks[0].first_line, 100_001, "{path}");
    }
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn any_text_in_any_language_keeps_its_line_count(
        text in r#"([/*#'"`\\<>{}()\[\]=%$|:;~ \n!?-]|"""|'''|<!--|-->|<<A|\nA\n|<script>|\n=pod|<\?|r#|R"|s/|url\(|é|語|\r\n|a: \|){0,50}"#
    ) {
        for language in LANGUAGES {
            let comments = read(&text, Some(language));
            prop_assert_eq!(comments.line_starts.len(), text.matches('\n').count() + 1);
            for block in &comments.blocks {
                prop_assert_eq!(block.line_at(block.text.len()), block.last_line);
                prop_assert!(block.last_line <= comments.line_starts.len());
            }
        }
    }
}
