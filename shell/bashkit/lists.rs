//! bashkit parses `a && b & c` as one flat list, and would put only `b` in the background.

use crate::parser::{Command, CommandList, ListOperator};

/// The list with each chain of `&&` and `||` as one command. None if no such chain is a job.
pub(crate) fn with_whole_jobs(list: &CommandList) -> Option<CommandList> {
    let is_chained = |operator: &ListOperator| matches!(operator, ListOperator::And | ListOperator::Or);
    let ends_a_chain = |[(before, _), (after, _)]: &[_; 2]| is_chained(before) && *after == ListOperator::Background;
    if !list.rest.array_windows().any(ends_a_chain) {
        return None;
    }
    let starting_with =
        |first: &Command| CommandList { first: first.clone().into(), rest: Vec::new(), span: list.span };
    let mut chains = vec![(ListOperator::Semicolon, starting_with(&list.first))];
    for (operator, command) in &list.rest {
        match chains.last_mut() {
            Some((_, chain)) if is_chained(operator) => chain.rest.push((*operator, command.clone())),
            _ => chains.push((*operator, starting_with(command))),
        }
    }
    let as_command = |chain: CommandList| if chain.rest.is_empty() { *chain.first } else { Command::List(chain) };
    let mut commands = chains.into_iter().map(|(operator, chain)| (operator, as_command(chain)));
    Some(CommandList { first: commands.next()?.1.into(), rest: commands.collect(), span: list.span })
}
