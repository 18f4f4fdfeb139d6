//! Makes a raise inside the library name the line of the program that called it: `m[key]` fails at its own line, not
//! at one in `map.lam`. Each library function that can raise, itself or through others, takes that site as a last
//! argument.

use crate::ir::{Atom, Builder, Expr, FunctionId, Local, Op, Program, Raising, Stmt, each_stmt, each_stmt_mut};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// For each library function that raises, one of its own sites, which stands in when there is no caller to blame.
fn raising_functions(program: &Program<'_>) -> FxHashMap<FunctionId, Atom> {
    let mut sites = FxHashMap::default();
    let mut callers: FxHashMap<FunctionId, Vec<FunctionId>> = FxHashMap::default();
    let mut pending = Vec::new();
    for id in program.live_functions().into_iter().filter(|&id| program.is_standard(id)) {
        each_stmt(&program.functions[id].body, &mut |statement| match (statement, statement.expr()) {
            (Stmt::Raise(raising, atoms), _) if *raising != Raising::Again => pending.push((id, atoms[2])),
            (_, Some(&Expr { op: Op::Call(callee), .. })) => callers.entry(callee).or_default().push(id),
            _ => {}
        });
    }
    while let Some((id, site)) = pending.pop() {
        if let Entry::Vacant(entry) = sites.entry(id) {
            entry.insert(site);
            pending.extend(callers.get(&id).into_iter().flatten().map(|&caller| (caller, site)));
        }
    }
    sites
}

pub fn blame_callers(program: &mut Program<'_>) {
    let raising = raising_functions(program);
    let arities: Vec<_> = program.functions.iter().map(|function| function.params.len()).collect();
    // A closure, or C, has no site to pass: it gets a function that supplies the stand-in.
    let mut stand_ins = FxHashMap::default();
    let mut raising_in_order: Vec<_> = raising.iter().map(|(&id, &site)| (id, site)).collect();
    raising_in_order.sort_by_key(|(id, _)| *id);
    let site_type = program.site_type();
    program.each_body(|program, id, body| {
        let function = &mut program.functions[id];
        let own_site = raising.contains_key(&id).then(|| {
            let param = function.add_local(Local::new(Some("site".into()), site_type));
            function.params.push(param);
            Atom::Local(param)
        });
        each_stmt_mut(body, &mut |statement| {
            if let (Stmt::Raise(raising, atoms), Some(own_site)) = (&mut *statement, own_site)
                && *raising != Raising::Again
            {
                atoms[2] = own_site;
            }
            if let Some(&mut Expr { op: Op::Call(callee), ref mut args }) = statement.expr_mut() {
                let given = args.drain(arities[callee.index()]..).next();
                args.extend(raising.get(&callee).map(|&stand_in| given.or(own_site).unwrap_or(stand_in)));
            }
        });
    });
    for (id, site) in raising_in_order {
        let builder = Builder::forwarding(&program.functions[id], "unblamed", arities[id.index()]);
        stand_ins.insert(id, program.add_function(builder.forward_to(id, Some(site))));
    }
    program.redirect_indirect_uses(|_, function| stand_ins.get(&function).copied());
}
