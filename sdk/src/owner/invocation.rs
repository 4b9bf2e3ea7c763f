//! What the CLI's command line says about its state, which the protocol does not tell.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

#[derive(Debug, Default, PartialEq)]
pub struct Invocation {
    /// `test` keeps its states in memory, whatever the backend is.
    pub is_test: bool,
    /// The local file that `-state` names.
    pub state_file: String,
}

impl Invocation {
    pub fn of_parent() -> Self {
        let mut words = parents_arguments().unwrap_or_default();
        let command = words.iter().find(|word| !word.starts_with('-')).cloned().unwrap_or_default();
        for variable in ["TF_CLI_ARGS".to_owned(), format!("TF_CLI_ARGS_{command}")] {
            let extra = std::env::var(variable).unwrap_or_default();
            words.extend(extra.split_whitespace().map(str::to_owned));
        }
        Self::parse(&words)
    }

    fn parse(words: &[String]) -> Self {
        let command = words.iter().find(|word| !word.starts_with('-'));
        let state_file = words.iter().enumerate().find_map(|(place, word)| {
            match word.strip_prefix('-')?.trim_start_matches('-').strip_prefix("state")? {
                "" => words.get(place + 1).cloned(),
                rest => rest.strip_prefix('=').map(str::to_owned),
            }
        });
        Self {
            is_test: command.is_some_and(|command| command == "test"),
            state_file: state_file.unwrap_or_default(),
        }
    }
}

fn parents_arguments() -> Option<Vec<String>> {
    let mut system = System::new();
    let mut look_up = |pid| {
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        system.process(pid).map(|process| (process.parent(), process.cmd().to_vec()))
    };
    let (parent, _) = look_up(sysinfo::get_current_pid().ok()?)?;
    let (_, words) = look_up(parent?)?;
    Some(words.iter().skip(1).map(|word| word.to_string_lossy().into_owned()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_and_the_state_file_are_found() {
        for (line, is_test, state_file) in [
            ("-chdir=test test -verbose", true, ""),
            ("apply -state-out=x test", false, ""),
            ("apply -state=a.tfstate", false, "a.tfstate"),
            ("plan --state b.tfstate", false, "b.tfstate"),
        ] {
            let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
            let expected = Invocation { is_test, state_file: state_file.to_owned() };
            assert_eq!(Invocation::parse(&words), expected, "{line}");
        }
    }
}
