//! One small grave, questioned with no model and through a scripted one.

mod built_in;
mod questions;
mod scripted;

use super::*;
use crate::outside::model::{self, Model, ModelChoice};
use crate::testing::{Sandbox, TestRepo};

const SECRET: &str = "ghp_Zq8LmN3vB7xK2wR9tY4uP6sD1fG5hJ0aC8eW";

/// Far enough on that the files written just now are long cold.
fn later() -> Sandbox {
    Sandbox::new().with_var("SEANCE_NOW", "2099-01-01T00:00:00Z")
}

fn courier(sandbox: &Sandbox) -> TestRepo {
    let repo = sandbox.repo("graves/courier");
    let readme = "# Courier\n\n[![CI](https://example.invalid/b.svg)](https://example.invalid)\n\n\
        Courier delivers [webhooks](https://example.invalid) to slow servers.\n\n## Usage\n\n```\npython send.py\n```\n\n- [ ] signed payloads\n";
    repo.on("2021-03-01T10:00:00Z")
        .write("README.md", readme)
        .commit("Sketch the courier");
    let code = format!(
        "TOKEN = \"{SECRET}\"\n\n# Retry with a doubling pause, since the\n# receiver sheds load.\ndef retry_send(hook):\n    pass  # TODO: add jitter\n"
    );
    repo.on("2021-03-09T10:00:00Z")
        .write("send.py", code)
        .commit("Retry failed deliveries\n\nThe receiver drops 3 calls in ten.");
    repo.on("2021-04-02T10:00:00Z")
        .write("queue.py", "결제 = []  # 결제 대기열을 보관한다\n")
        .commit("wip");
    repo.write("queue.py", "experiment = True\n")
        .git(&["stash", "push", "-m", "try a flag"]);
    repo.write("sign.py", "def sign_payload(body):\n");
    repo
}

struct Seance {
    context: Context,
    ghost: Ghost,
    model: Option<Model>,
    conversation: Conversation,
}

impl Seance {
    fn of(repo: &TestRepo) -> Self {
        let (context, opened) = (repo.context(), repo.open());
        let (mut texts, scope) = (Texts::default(), AuditScope::default());
        let record = record::read(&context, &opened, Neighbours::None, scope, Some(&mut texts));
        let choice = if context.env.var("SEANCE_MODEL").is_some() {
            ModelChoice::Auto
        } else {
            ModelChoice::None
        };
        Self {
            ghost: Ghost::new(opened, record.unwrap(), texts).unwrap(),
            model: model::choose(&context, &choice).unwrap(),
            conversation: Conversation::default(),
            context,
        }
    }

    fn ask(&mut self, question: &str) -> GhostAnswer {
        self.ghost
            .ask_through(
                &self.context,
                self.model.as_ref(),
                &mut self.conversation,
                question,
                &mut |_| {},
            )
            .unwrap()
    }

    fn autopsy(&self) -> GhostAutopsy {
        self.ghost
            .autopsy_through(&self.context, self.model.as_ref())
            .unwrap()
    }
}
