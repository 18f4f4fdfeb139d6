//! Passes a flat value or a record as its fields, so that each travels in a register.
//!
//! C passes a struct of more than two words through memory. The caller writes it a word at a time and the callee often
//! reads two at once, which stalls the processor for longer than the call takes. The fields are put together again in
//! the callee, where that costs nothing.
//!
//! ```text
//! // Before                               // After
//! float reach(vec v, tree t) { ... }      float reach(float v_x, float v_y, float v_z, tree t) {
//!                                             vec v = {x = v_x, y = v_y, z = v_z}; ...
//! reach(up, left);                        reach(up.x, up.y, up.z, left);
//! ```

use crate::ir::{Atom, Block, Data, Expr, Function, FunctionId, Inline, Linkage, Local, LocalId, Op, Program, Stmt};
use crate::ir::{Storage, TailCalls, each_block_mut};
use crate::options::Options;
use crate::types::Type;
use crate::types::layout::WORD;
use rustc_hash::FxHashMap;

/// A larger value would not find registers anyway.
const MOST_WORDS: u32 = 8;

pub fn run(program: &mut Program<'_>, options: &Options) {
    // A debugger should show the source's own parameters.
    if options.line_directives {
        return;
    }
    // For each function that changes, whether each of its old parameters is spread.
    let mut choices: FxHashMap<FunctionId, Vec<bool>> = FxHashMap::default();
    for id in program.live_functions() {
        let function = &program.functions[id];
        let choice: Vec<_> = function.params.iter().map(|&param| is_spread(program, function.locals[param])).collect();
        if can_change(function) && choice.contains(&true) {
            choices.insert(id, choice);
        }
    }
    for id in program.live_functions() {
        let mut function = program.functions[id].take();
        let mut body = std::mem::take(&mut function.body);
        let mut spreader = Spreader { program, function: &mut function };
        each_block_mut(&mut body, &mut |block| spreader.calls(block, &choices));
        let opening = choices.get(&id).map(|choice| spreader.params(choice)).unwrap_or_default();
        function.body = [opening, body].concat();
        program.functions[id] = function;
    }
}

/// A function that is inlined is passed nothing, and one on a cycle of tail calls has no register to spare.
fn can_change(function: &Function) -> bool {
    function.linkage == Linkage::Internal
        && function.inline != Inline::Always
        && function.tail_calls != TailCalls::OnCycle
}

fn is_spread(program: &Program<'_>, param: Local) -> bool {
    let types = program.types;
    let has_fields = types.is_lam_record(param.ty) || param.storage == Storage::Flat && !types.is_union(param.ty);
    let size = || types.field_types(param.ty, 0).into_iter().map(|field| types.layout(field).size).sum::<u32>();
    has_fields && size() <= MOST_WORDS * WORD
}

struct Spreader<'s> {
    program: &'s Program<'s>,
    function: &'s mut Function,
}

impl Spreader<'_> {
    fn calls(&mut self, block: &mut Block, choices: &FxHashMap<FunctionId, Vec<bool>>) {
        for mut statement in std::mem::take(block) {
            if let Some(Expr { op: Op::Call(callee), args }) = statement.expr_mut()
                && let Some(choice) = choices.get(callee)
            {
                for (arg, &is_spread) in std::mem::take(args).into_iter().zip(choice) {
                    args.extend(if is_spread { self.take_apart(arg, block) } else { vec![arg] });
                }
            }
            block.push(statement);
        }
    }

    /// Reads a value's fields, and those of the records among them.
    fn take_apart(&mut self, whole: Atom, block: &mut Block) -> Vec<Atom> {
        let types = self.program.types;
        let mut parts = Vec::new();
        for (index, ty) in (0..).zip(types.field_types(self.program.atom_type(&self.function.locals, whole), 0)) {
            let field = self.read_field(whole, index, ty, block);
            parts.extend(if types.is_lam_record(ty) { self.take_apart(field, block) } else { vec![field] });
        }
        parts
    }

    fn read_field(&mut self, whole: Atom, index: u32, ty: Type, block: &mut Block) -> Atom {
        if let Some(Data::Cell(made)) = self.program.static_data(whole) {
            return made.args[index as usize];
        }
        if whole.is_constant() || ty == Type::VOID {
            return Atom::zero(ty);
        }
        let field = self.function.add_temporary(ty);
        block.push(Stmt::Let(field, Expr::new(Op::Field(0, index), [whole])));
        field.into()
    }

    /// Replaces the chosen parameters with their fields, and gives the statements that put them together.
    fn params(&mut self, choice: &[bool]) -> Block {
        let mut opening = Block::new();
        for (param, &is_spread) in std::mem::take(&mut self.function.params).into_iter().zip(choice) {
            if is_spread { self.put_together(param, &mut opening) } else { self.function.params.push(param) }
        }
        opening
    }

    fn put_together(&mut self, whole: LocalId, opening: &mut Block) {
        let (types, Local { name, ty, .. }) = (self.program.types, self.function.locals[whole]);
        let mut fields = Vec::new();
        for (index, field_type) in types.field_types(ty, 0).into_iter().enumerate() {
            let field_name = name.map(|name| format!("{name}_{}", self.field_name(ty, index)).into());
            let field = self.function.add_local(Local::new(field_name, field_type));
            if types.is_lam_record(field_type) {
                self.put_together(field, opening);
            } else {
                self.function.params.push(field);
            }
            fields.push(if field_type == Type::VOID { Atom::VOID } else { field.into() });
        }
        opening.push(Stmt::Let(whole, Expr::new(Op::Construct(ty, 0), fields)));
    }

    /// The fields of a tuple have only numbers.
    fn field_name(&self, ty: Type, index: usize) -> String {
        let field = self.program.types.decl_of(ty).and_then(|decl| decl.fields().get(index));
        field.map_or_else(|| index.to_string(), |field| field.name.to_string())
    }
}
