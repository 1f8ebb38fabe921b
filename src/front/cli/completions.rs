//! Completion scripts, in the shape that each shell's git completion looks for.

use bstr::ByteSlice;
use clap_complete::Shell;

use crate::jobs::install::setup::{Completion, Reader};

pub fn all() -> Vec<Completion> {
    let definitions = super::definitions();
    let mut all = Vec::new();
    let mut add = |reader, file_name, script| {
        all.push(Completion {
            reader,
            file_name,
            script,
        })
    };
    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
        for definition in &definitions {
            let (program, script) = (definition.get_name(), script(shell, definition.clone()));
            match shell {
                Shell::Bash => add(Reader::Bash, program.to_owned(), script),
                Shell::Zsh => add(Reader::Zsh, format!("_{program}"), script),
                _ => add(Reader::Fish, format!("{program}.fish"), script),
            }
        }
    }
    add(
        Reader::FishAtStartup,
        "git-seance.fish".to_owned(),
        fish_startup(&definitions),
    );
    all
}

fn script(shell: Shell, mut definition: clap::Command) -> Vec<u8> {
    let program = definition.get_name().to_owned();
    // clap's bash script loses its subcommands when the program's name has a dash.
    let name = match shell {
        Shell::Bash => format!("seance_{}", program.replace('-', "_")),
        _ => program.clone(),
    };
    definition = definition.name(&name);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut definition, &name, &mut script);
    match shell {
        Shell::Bash => script.extend(bash_adapter(&program, &name).bytes()),
        Shell::Zsh if definition.has_subcommands() => {
            let start = "    local ret=1\n";
            let adapted = format!("{start}{}", zsh_adapter(&definition));
            script = script.replacen(start, adapted, 1);
        }
        _ => {}
    }
    script
}

/// Read when fish starts. Later versions make this link themselves.
fn fish_startup(definitions: &[clap::Command]) -> Vec<u8> {
    let programs = definitions.iter().map(clap::Command::get_name);
    let names = Vec::from_iter(programs.map(|name| name.trim_start_matches("git-"))).join(" ");
    format!(
        r#"# fish 3.6.0, which Debian 12 has, does not pass 'git NAME' on to git-NAME's completions.
if test "$version" = 3.6.0
    for name in {names}
        complete -c git -f -n "__fish_git_using_command $name" -a "(__fish_git_complete_custom_command $name)"
    end
end
"#
    )
    .into_bytes()
}

/// clap's zsh script looks for a subcommand only after all the optional operands, which ours
/// stand in place of. So placeholders are put before it.
fn zsh_adapter(definition: &clap::Command) -> String {
    let names = Vec::from_iter(definition.get_subcommands().map(clap::Command::get_name)).join("|");
    let operands = definition.get_positionals().count();
    let placeholders = "none ".repeat(operands);
    format!(
        r#"    if (( CURRENT > 2 )) && [[ $words[2] == ({names}) ]]; then
        words=("$words[1]" {placeholders}"${{(@)words[2,-1]}}")
        (( CURRENT += {operands} ))
    fi
"#
    )
}

/// git's completion calls `_git_X` with no arguments, and with git's own options still in the
/// words. It has already split them into `words`, `cword`, `cur` and `prev`.
fn bash_adapter(program: &str, clap_name: &str) -> String {
    let function = program.replace('-', "_");
    let revisions = if program == "git-time-of-death" {
        BASH_REVISIONS
    } else {
        ""
    };
    format!(
        r#"
complete -r {clap_name}
complete -F _{clap_name} -o bashdefault -o default {program}

_{function}() {{
    local first=${{__git_cmd_idx:-1}}
    local COMP_WORDS=({program} "${{words[@]:first+1}}") COMP_CWORD=$((cword - first))
    _{clap_name} {program} "$cur" "$prev"
    local word offered=()
    for word in "${{COMPREPLY[@]}}"; do
        # Placeholders such as [PATH] are not for typing, and flags wait for their dash.
        [[ $word == [\[\<]* || ($word == -* && $cur != -*) ]] || offered+=("$word ")
    done
    COMPREPLY=("${{offered[@]}}")
{revisions}}}
"#
    )
}

/// GOOD and BAD, until the check's own command line begins.
const BASH_REVISIONS: &str = r#"    if [[ $cur != -* && $prev != -* ]] && ! __git_has_doubledash; then
        __gitcomp_nl_append "$(__git_refs "" "" "" "$cur")"
    fi
"#;
