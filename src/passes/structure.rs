//! Tidies control flow: drops statements that cannot be reached, jumps to where control goes anyway, and labels that
//! nothing jumps to. `if (c) { ...; goto end; } rest; end:` becomes `if (c) { ... } else { rest }`.

use crate::ir::{Block, Function, Label, Stmt, diverges};

pub fn tidy(function: &mut Function) {
    let mut tidier = Tidier { breaks: vec![0; function.labels as usize] };
    tidier.block(&mut function.body);
}

struct Tidier {
    /// How many reachable `Break`s there are for each label.
    breaks: Vec<u32>,
}

#[derive(Clone, Copy)]
enum Jump {
    Break(Label),
    Continue(Label),
}

impl Jump {
    fn is(self, statement: &Stmt) -> bool {
        match (self, statement) {
            (Jump::Break(label), Stmt::Break(target)) | (Jump::Continue(label), Stmt::Continue(target)) => {
                label == *target
            }
            _ => false,
        }
    }

    /// Whether some way through a block ends in this jump.
    fn ends(self, block: &Block) -> bool {
        block.last().is_some_and(|last| match last {
            Stmt::If(..) | Stmt::Switch(..) => last.blocks().any(|inner| self.ends(inner)),
            _ => self.is(last),
        })
    }
}

impl Tidier {
    /// Gives whether the end of the block can be reached.
    fn block(&mut self, block: &mut Block) -> bool {
        for mut statement in std::mem::take(block) {
            let goes_on = self.statement(&mut statement);
            match statement {
                Stmt::Labeled(label, body) if self.breaks[label.0 as usize] == 0 => block.extend(body),
                Stmt::Switch(_, cases, default) if cases.is_empty() => block.extend(default),
                other => block.push(other),
            }
            if !goes_on {
                return false;
            }
        }
        true
    }

    fn statement(&mut self, statement: &mut Stmt) -> bool {
        match statement {
            Stmt::Break(label) => {
                self.breaks[label.0 as usize] += 1;
                false
            }
            Stmt::Labeled(label, body) => {
                let goes_on = self.block(body) || self.breaks[label.0 as usize] > 0;
                self.drop_final(Jump::Break(*label), body);
                goes_on
            }
            Stmt::Loop { label, body, step } => {
                self.block(body);
                self.block(step);
                self.drop_final(Jump::Continue(*label), body);
                self.breaks[label.0 as usize] > 0
            }
            Stmt::For { label, body, .. } => {
                self.block(body);
                self.drop_final(Jump::Continue(*label), body);
                true
            }
            Stmt::If(..) | Stmt::Switch(..) | Stmt::Try { .. } => {
                statement.blocks_mut().map(|inner| self.block(inner)).filter(|&goes_on| goes_on).count() > 0
            }
            _ => !statement.is_exit(),
        }
    }

    /// Removes a jump that leads to the end of the block, wherever the block's shape can say the same.
    fn drop_final(&mut self, jump: Jump, block: &mut Block) {
        for place in (1..block.len()).rev() {
            let fork = &block[place - 1];
            let is_fork =
                matches!(fork, Stmt::If(..) | Stmt::Switch(..)) && fork.blocks().any(|inner| jump.ends(inner));
            if is_fork && fork.blocks().filter(|inner| !diverges(inner)).count() == 1 {
                let rest = block.split_off(place);
                block[place - 1].blocks_mut().find(|inner| !diverges(inner)).expect("there is one").extend(rest);
            }
        }
        match block.last_mut() {
            Some(last) if jump.is(last) => {
                if let Jump::Break(label) = jump {
                    self.breaks[label.0 as usize] -= 1;
                }
                block.pop();
            }
            Some(last @ (Stmt::If(..) | Stmt::Switch(..) | Stmt::Labeled(..) | Stmt::Try { .. })) => {
                last.blocks_mut().for_each(|inner| self.drop_final(jump, inner));
            }
            _ => {}
        }
    }
}
