//! Makes a raise inside the standard library name the line of the program that called it: `m[key]` fails at its own
//! line, not at one in `map.lam`.
//!
//! Each library function that can raise, itself or through others, gets a last parameter for the site to blame:
//!
//! ```text
//! 'a first(<'a>list items) {                 'a first(<'a>list items, site) {
//!     ... raise Not_found at list.lam:9          ... raise Not_found at site
//! }                                          }
//! first(xs) at main.lam:4                    first(xs, main.lam:4)
//! length(xs) at main.lam:5                   length(xs)
//! ```
//!
//! Which functions those are is known only when all have been lowered. Until then, a call from the program into the
//! library is an `Op::CallAt`, which carries its site.

use crate::ir::{
    Atom, Builder, Expr, FunctionId, Local, Op, Phase, Program, RaiseOperands, Raising, Stmt, each_stmt, each_stmt_mut,
};
use crate::worklist;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

/// The library functions that can raise. Each has a default site, in the library, for when no caller can be blamed.
type DefaultSites = BTreeMap<FunctionId, Atom>;

pub fn blame_callers(program: &mut Program<'_>) {
    let default_sites = find_raising_functions(program);
    program.each_body(|program, id, body| {
        let own_site = default_sites.contains_key(&id).then(|| add_site_param(program, id));
        each_stmt_mut(body, &mut |statement| {
            if let Some(site) = own_site {
                set_raise_site(statement, site);
            }
            if let Some(expr) = statement.expr_mut() {
                pass_site(expr, own_site, &default_sites);
            }
        });
    });
    wrap_for_indirect_uses(program, &default_sites);
    program.phase = Phase::Lowered;
}

fn find_raising_functions(program: &Program<'_>) -> DefaultSites {
    let mut raises = Vec::new();
    let mut callers: FxHashMap<FunctionId, Vec<FunctionId>> = FxHashMap::default();
    for id in program.live_functions().into_iter().filter(|&id| program.is_standard(id)) {
        each_stmt(&program.functions[id].body, &mut |statement| match (statement, statement.expr()) {
            (Stmt::Raise(Raising::Again, _), _) => {}
            (Stmt::Raise(_, atoms), _) => raises.push((id, RaiseOperands::of(atoms).site)),
            (_, Some(&Expr { op: Op::Call(callee), .. })) => callers.entry(callee).or_default().push(id),
            _ => {}
        });
    }
    let mut default_sites = DefaultSites::new();
    worklist::run(raises, |(id, site), worklist| {
        if let Entry::Vacant(entry) = default_sites.entry(id) {
            entry.insert(site);
            worklist.extend(callers.get(&id).into_iter().flatten().map(|&caller| (caller, site)));
        }
    });
    default_sites
}

fn add_site_param(program: &mut Program<'_>, id: FunctionId) -> Atom {
    let site = Local::new(Some("site".into()), program.site_type());
    let function = &mut program.functions[id];
    let param = function.add_local(site);
    function.params.push(param);
    param.into()
}

/// An exception that is only sent on keeps the site that it has.
fn set_raise_site(statement: &mut Stmt, site: Atom) {
    if let Stmt::Raise(raising, atoms) = statement
        && *raising != Raising::Again
    {
        *atoms = RaiseOperands { site, ..RaiseOperands::of(atoms) }.to_atoms();
    }
}

/// Makes a direct call a plain one, with a site if its callee takes one. `own_site` is the caller's own parameter.
fn pass_site(call: &mut Expr, own_site: Option<Atom>, default_sites: &DefaultSites) {
    let (callee, site) = match call.op {
        Op::CallAt(callee, site) => (callee, Some(Atom::Static(site))),
        Op::Call(callee) => (callee, own_site),
        _ => return,
    };
    call.op = Op::Call(callee);
    if let Some(&default_site) = default_sites.get(&callee) {
        call.args.push(site.unwrap_or(default_site));
    }
}

/// A closure, or C, has no site to pass. So each uses a wrapper that passes the default.
fn wrap_for_indirect_uses(program: &mut Program<'_>, default_sites: &DefaultSites) {
    let mut wrappers = FxHashMap::default();
    for (&id, &site) in default_sites {
        let function = &program.functions[id];
        let wrapper = Builder::forwarding(function, "unblamed", function.params.len() - 1).forward_to(id, Some(site));
        wrappers.insert(id, program.add_function(wrapper));
    }
    program.redirect_indirect_uses(|_, function| wrappers.get(&function).copied());
}
