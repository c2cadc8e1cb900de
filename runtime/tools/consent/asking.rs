//! From a refusal to a question, and from its answer to a wider grant.

use crate::{
    Answer, AuditEvent, Author, Binding, Call, ErrorKind, Grant, HostPattern, Need, Question, Rule, Snapshot,
    VariableName,
    policy::{Act, Refusal},
    tools::{
        aside,
        consent::{Desk, answers::Yes},
    },
};

/// A program may give up while the operator decides. What it went without is then a refusal like any other.
struct OpenQuestion<'a>(Option<(&'a Call, Refusal)>);

impl Drop for OpenQuestion<'_> {
    fn drop(&mut self) {
        let Some((call, refusal)) = self.0.take() else { return };
        let need = refusal.need.as_ref().map(ToString::to_string).unwrap_or_default();
        call.refuse(refusal.because("it stopped waiting for the operator's answer"), Act::new("go on to", &need));
    }
}

impl Call {
    /// Ask the operator, if there is one and their word alone would lift the refusal. True if the grant has grown.
    pub(crate) async fn ask_for(&self, refusal: Refusal) -> bool {
        let (Some(desk), Some(skill), Some(need)) = (self.desk(), self.skill(), refusal.need.as_deref().cloned())
        else {
            return false;
        };
        let mut questions_left = desk.turn.lock().await;
        let Some(unit) = self.grant().offer(need.clone()) else { return false };
        let for_model = self.grant().lacks_rules();
        // Another program of this call, or another call, may have been given it meanwhile.
        if let Some(yes) =
            [&desk.of_call, &desk.of_session].iter().find_map(|said| said.yes_to(skill, &need, for_model))
        {
            self.widen(&yes.need, yes.for_model);
            return true;
        }
        if *questions_left == 0 || desk.of_session.has_no(skill, |refused| refused.rules_out(&unit)) {
            return false;
        }
        *questions_left -= 1;
        let mut open = OpenQuestion(Some((self, refusal)));
        let answer = desk.put(self.question(desk, skill, &unit)).await;
        open.0 = None;
        let yes = Yes { digest: skill.digest(), need: unit.clone(), for_model };
        let answer = match answer {
            Answer::Always => self.write_rule(desk, skill, &yes).await,
            other => other,
        };
        self.log_answer(&unit, answer);
        match answer {
            // A rule holds from the next call on, and for as long as it is in the policy.
            Answer::Once | Answer::Always => desk.of_call.add_yes(yes),
            Answer::Session => desk.of_session.add_yes(yes),
            Answer::No => {
                desk.of_session.add_no(skill, unit);
                return false;
            }
            Answer::Unanswered => {
                *questions_left = 0;
                return false;
            }
        }
        self.widen(&unit, for_model);
        true
    }

    fn question(&self, desk: &Desk, skill: &Snapshot, need: &Need) -> Question {
        let project = desk.rule_writer.as_ref().map(|_| self.grant().project().to_owned());
        Question {
            skill: skill.name().clone(),
            author: self.trail().author.unwrap_or(Author::Skill),
            need: need.clone(),
            also_given: project.as_ref().map(|_| self.grant().kept_from_model()).unwrap_or_default(),
            project,
        }
    }

    /// The answer that holds in the end.
    async fn write_rule(&self, desk: &Desk, skill: &Snapshot, yes: &Yes) -> Answer {
        let Some(write) = desk.rule_writer.clone() else { return Answer::Session };
        let rule = Rule {
            project: Some(self.grant().project().into()),
            commands: yes.for_model,
            ..Rule::new(skill.name().clone(), Binding::Digest(skill.digest()), yes.need.as_allow())
        };
        let Err(error) = aside(move || write(&rule)).await else { return Answer::Always };
        self.suggest(format!("the operator's yes holds for this call only, since no rule could be written: {error}"));
        Answer::Once
    }

    fn log_answer(&self, need: &Need, answer: Answer) {
        let is_yes = !matches!(answer, Answer::No | Answer::Unanswered);
        self.log_event("consent", |event| AuditEvent {
            need: Some(need),
            project: Some(self.grant().project()),
            answer: Some(answer.word()),
            outcome: (!is_yes).then_some(ErrorKind::Denied),
            ..event
        });
    }

    /// A skill's grant, with what the operator has said yes to for this call or this session.
    pub(crate) fn with_answers(&self, grant: Grant, skill: &Snapshot) -> Grant {
        let Some(desk) = self.desk() else { return grant };
        desk.of_call.added_to(desk.of_session.added_to(grant, skill), skill)
    }

    pub(crate) fn was_refused_by_operator(&self, need: &Need) -> bool {
        let said_no =
            |(desk, skill): (&Desk, &std::sync::Arc<Snapshot>)| desk.of_session.has_no(skill, |no| no.rules_out(need));
        self.desk().zip(self.skill()).is_some_and(said_no)
    }

    /// Whether it has a host for which this holds, or would be asked about one when it sent a request.
    pub(crate) fn may_come_to_reach(&self, is_wanted: impl Fn(&HostPattern) -> bool) -> bool {
        self.grant().summary().net.iter().any(&is_wanted) || (self.can_ask() && self.grant().could_reach(is_wanted))
    }

    /// The secrets that it would be asked about when it sent them. Without a placeholder, it would never try.
    pub(crate) fn secrets_to_ask_for(&self) -> Vec<VariableName> {
        let Some((desk, skill)) = self.desk().zip(self.skill()) else { return Vec::new() };
        let is_refused =
            |name: &VariableName| desk.of_session.has_no(skill, |no| matches!(no, Need::Secret(own, _) if own == name));
        self.grant().secrets_within_reach().into_iter().filter(|name| !is_refused(name)).collect()
    }
}
