//! Real cases for the tests of a search and of what follows it.

use crate::base::context::Context;
use crate::jobs::time_of_death::cause::{self, Narrowing, NarrowingBudget};
use crate::jobs::time_of_death::check_loop::find_the_commit;
use crate::jobs::time_of_death::request::begin;
use crate::jobs::time_of_death::{Check, LocalRunner, OpenCase, SearchRequest};
use crate::testing::TestRepo;

/// Commits the work tree, and tags it.
pub fn commit_as(repo: &TestRepo, tag: &str, message: &str) {
    repo.commit(message);
    repo.git(&["tag", "-f", tag]);
}

pub fn command(line: &str) -> Check {
    Check::Command(shell_words::split(line).unwrap())
}

/// A search run to its end, whatever it finds.
pub fn investigated(context: &Context, repo: &TestRepo, request: &SearchRequest) -> OpenCase {
    let source = repo.open();
    let mut case = begin(context, &source, request).unwrap();
    let runner = LocalRunner::for_case(context, &source, &case);
    find_the_commit(
        context,
        &source,
        &mut case,
        &runner,
        request.limits,
        &mut |_| (),
    )
    .unwrap();
    case
}

/// A finished search from the tag `good` to the tag `bad`.
pub fn searched(repo: &TestRepo, check: Check) -> OpenCase {
    let case = investigated(
        &repo.context(),
        repo,
        &SearchRequest::new("good", "bad", check),
    );
    assert!(
        case.finding.as_ref().unwrap().culprit.is_some(),
        "{:#?}",
        case.finding
    );
    case
}

/// With time to spare, however busy the machine is.
pub fn narrow(repo: &TestRepo, case: &mut OpenCase, max_checks: Option<usize>) -> Narrowing {
    let (context, source) = (repo.context(), repo.open());
    let runner = LocalRunner::for_case(&context, &source, case);
    let budget = NarrowingBudget {
        search_took: std::time::Duration::from_secs(3600),
        max_checks,
    };
    cause::narrow(&context, &source, case, &runner, budget).unwrap();
    cause::saved(case).unwrap().unwrap()
}
