//! Writes C's types as Lam's, and declares the structs that they mention.
//!
//! Typedefs are looked through, so a module holds only those that the program names. Each struct is declared once, by
//! the first module that needs it.

use crate::check::{Unusable, is_built_in_type, is_c_identifier};
use crate::driver::headers::c_type::{Aggregate, Answers, CKind, CMember, CSignature, CType, IntegerKind};
use crate::source::{FileId, Name};
use crate::syntax::lexer::lex;
use crate::syntax::token::Kind;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// A type's text, or else why it has none.
pub type Written = Result<String, Unusable>;

pub struct TypeWriter<'a> {
    answers: &'a Answers,
    member_macros: &'a [(String, Vec<String>)],
    /// The module being written.
    here: Name,
    /// By identity: the module that declares each struct, and its name there.
    homes: FxHashMap<usize, (Name, String)>,
    /// The names of the module's structs.
    taken: FxHashSet<String>,
    /// The names that the module needs for the program's sake, each with the identity of its struct if it is one.
    reserved: FxHashMap<String, Option<usize>>,
    pending: VecDeque<PendingStruct>,
    /// The other modules that this one has mentioned.
    pub mentioned: Vec<Name>,
}

struct PendingStruct {
    ty: CType,
    name: String,
    c_name: String,
}

/// The structs of one module.
#[derive(Default)]
pub struct Structs {
    pub text: String,
    /// By `struct.field`.
    pub left_out: Vec<(String, Unusable)>,
}

pub fn is_name_in_lam(name: &str) -> bool {
    lex(FileId(0), name).tokens[0].kind == Kind::Name
}

fn no_such_type(ty: &CType) -> Unusable {
    let reason = format!("it needs C's `{}`, which Lam has no type for", ty.spelling);
    Unusable { reason, help: "wrap it in a C function of your own, which converts".to_owned() }
}

impl<'a> TypeWriter<'a> {
    pub fn new(answers: &'a Answers, member_macros: &'a [(String, Vec<String>)]) -> Self {
        let (homes, taken, reserved, pending, mentioned) = Default::default();
        Self { answers, member_macros, here: Name::default(), homes, taken, reserved, pending, mentioned }
    }

    /// `named` are the types that the program asks this module for.
    pub fn start_module<'n>(&mut self, alias: Name, named: impl Iterator<Item = (&'n str, &'n CType)>) {
        let identity = |ty: &CType| if let CKind::Record { identity } = ty.kind { Some(identity) } else { None };
        self.reserved = named.map(|(name, ty)| (name.to_owned(), identity(ty))).collect();
        (self.here, self.taken, self.mentioned) = (alias, FxHashSet::default(), Vec::new());
    }

    /// The type of a value. `origin` is how C can reach it, in case it has no name: `packet.body`.
    pub fn value(&mut self, ty: &CType, origin: Option<&str>) -> Written {
        if self.answers.aggregate(ty).is_some_and(|aggregate| aggregate.members.is_none()) {
            let reason = format!("it needs the fields of `{}`, which the header does not show", ty.spelling);
            return Err(Unusable { reason, help: "import the header that defines it as well".to_owned() });
        }
        self.any(ty, origin)
    }

    /// The same, or an opaque struct.
    pub fn any(&mut self, ty: &CType, origin: Option<&str>) -> Written {
        let typedef = Some(ty.spelling.trim_start_matches("const ")).filter(|spelling| is_c_identifier(spelling));
        let origin = typedef.or(origin);
        Ok(match (&ty.kind, ty.size) {
            (CKind::Void, _) => "void".to_owned(),
            (CKind::Integer(IntegerKind::Bool), _) => "bool".to_owned(),
            (CKind::Integer(IntegerKind::Char), _) => "char".to_owned(),
            (CKind::Integer(IntegerKind::Signed), 8) => "int".to_owned(),
            (CKind::Integer(IntegerKind::Signed), 1 | 2 | 4) => format!("i{}", ty.size * 8),
            (CKind::Integer(IntegerKind::Unsigned), 1 | 2 | 4 | 8) => format!("u{}", ty.size * 8),
            (CKind::Float, 4) => "f32".to_owned(),
            (CKind::Float, 8) => "float".to_owned(),
            (CKind::Pointer(target), _) => self.pointer_to(target, element_of(origin).as_deref()),
            (CKind::Function(_), _) => self.pointer_to(ty, None),
            (&CKind::Record { identity }, _) => self.aggregate(identity, ty, origin).ok_or_else(|| no_such_type(ty))?,
            _ => return Err(no_such_type(ty)),
        })
    }

    /// What Lam cannot look at, it can still pass on as a `<void>ptr`.
    fn pointer_to(&mut self, target: &CType, origin: Option<&str>) -> String {
        let written = match &target.kind {
            CKind::Function(signature) => return self.function_pointer(signature).unwrap_or("<void>ptr".to_owned()),
            CKind::Array(..) => return self.any(&target.decayed(), origin).expect("any pointer can be written"),
            _ => self.any(target, origin).unwrap_or("void".to_owned()),
        };
        format!("<{}{written}>ptr", if target.constant { "const " } else { "" })
    }

    fn function_pointer(&mut self, signature: &CSignature) -> Option<String> {
        // `int (*)()` says nothing of its parameters.
        if signature.variadic {
            return None;
        }
        let (params, result) = self.signature(signature).ok()?;
        Some(format!("extern *({}) -> {result}", params.join(", ")))
    }

    /// The parameters and the result.
    pub fn signature(&mut self, signature: &CSignature) -> Result<(Vec<String>, String), Unusable> {
        let params =
            signature.params.iter().map(|param| self.value(&param.decayed(), None)).collect::<Result<_, _>>()?;
        Ok((params, self.value(&signature.result, None)?))
    }

    /// A field or a typedef, which unlike other declarations may be an array: `char name[32]`.
    pub fn declaration(&mut self, name: &str, ty: &CType, origin: &str) -> Written {
        match &ty.kind {
            CKind::Array(element, 0) => self.declaration(&format!("{name}[]"), element, &format!("{origin}[0]")),
            CKind::Array(element, length) => {
                self.declaration(&format!("{name}[{length}]"), element, &format!("{origin}[0]"))
            }
            _ => Ok(format!("{} {name}", self.any(ty, Some(origin))?)),
        }
    }

    fn aggregate(&mut self, identity: usize, ty: &CType, origin: Option<&str>) -> Option<String> {
        if !self.homes.contains_key(&identity) {
            let aggregate = self.answers.aggregate(ty)?;
            let c_name = name_in_c(aggregate).or(origin.map(str::to_owned))?;
            let name = self.choose_name(identity, aggregate, &c_name);
            self.homes.insert(identity, (self.here, name.clone()));
            self.pending.push_back(PendingStruct { ty: ty.clone(), name, c_name });
        }
        let (module, name) = &self.homes[&identity];
        if *module == self.here {
            return Some(name.clone());
        }
        if !self.mentioned.contains(module) {
            self.mentioned.push(*module);
        }
        Some(format!("{module}::{name}"))
    }

    /// The name that C programmers would know it by, if that is free.
    fn choose_name(&mut self, identity: usize, aggregate: &Aggregate, c_name: &str) -> String {
        let mut usual: Vec<String> = aggregate.typedefs.iter().chain(&aggregate.tag).cloned().collect();
        usual.sort_by_key(|name| (!self.reserved.contains_key(name), name.starts_with('_')));
        let last_step = c_name.rsplit(' ').next().unwrap_or_default();
        let made_up = last_step.replace("[0]", "_item").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let numbered = (2..).map(|number| format!("{made_up}_{number}"));
        let is_free = |name: &String| {
            is_c_identifier(name)
                && is_name_in_lam(name)
                && !is_built_in_type(name.into())
                && !self.taken.contains(name)
                && self.reserved.get(name).is_none_or(|&meant| meant == Some(identity))
        };
        let name =
            usual.into_iter().chain([made_up.clone()]).chain(numbered).find(is_free).expect("some number is free");
        self.taken.insert(name.clone());
        name
    }

    /// Declares the structs that have been mentioned, and those that they lead to.
    pub fn declare_structs(&mut self) -> Structs {
        let mut structs = Structs::default();
        while let Some(PendingStruct { ty, name, c_name }) = self.pending.pop_front() {
            let keyword = if self.answers.aggregate(&ty).is_some_and(|it| it.is_union) { "union" } else { "struct" };
            structs.text += &format!("    {keyword} {name} = \"{c_name}\"");
            if self.answers.members(&ty).is_none() {
                structs.text += ";\n";
                continue;
            }
            structs.text += " {\n";
            for member in self.fields(&ty) {
                match self.declaration(&member.name, &member.ty, &format!("{c_name}.{}", member.name)) {
                    Ok(field) => {
                        structs.text += &format!("        {}{field};\n", if member.ty.constant { "const " } else { "" })
                    }
                    Err(why) => structs.left_out.push((format!("{name}.{}", member.name), why)),
                }
            }
            structs.text += "    }\n";
        }
        structs
    }

    /// A struct's members, and the macros that stand for members further in.
    fn fields(&self, ty: &CType) -> Vec<CMember> {
        let mut fields = self.answers.named_members(ty);
        let firsts: FxHashSet<_> = fields.iter().map(|field| field.name.clone()).collect();
        for (name, path) in
            self.member_macros.iter().filter(|(name, path)| firsts.contains(&path[0]) && !firsts.contains(name))
        {
            let member = self.follow(ty, path).filter(|member| member.place.bit_width.is_none());
            fields.extend(member.map(|member| CMember { name: name.clone(), ..member }));
        }
        fields.retain(|field| is_c_identifier(&field.name) && field.name != "_");
        fields
    }

    /// The member that tokens such as `a . b [ 0 ]` lead to. Only its type is of use.
    fn follow(&self, owner: &CType, path: &[String]) -> Option<CMember> {
        let (name, mut rest) = path.split_first()?;
        let mut member = self.answers.named_members(owner).into_iter().find(|member| member.name == *name)?;
        while let (CKind::Array(element, _), [open, _, _, after @ ..]) = (member.ty.kind.clone(), rest)
            && open == "["
        {
            (member.ty, rest) = (*element, after);
        }
        match rest.split_first() {
            None => Some(member),
            Some((dot, inner)) if dot == "." => self.follow(&member.ty, inner),
            Some(_) => None,
        }
    }
}

fn name_in_c(aggregate: &Aggregate) -> Option<String> {
    let keyword = if aggregate.is_union { "union" } else { "struct" };
    aggregate.tag.as_ref().map(|tag| format!("{keyword} {tag}")).or(aggregate.typedefs.first().cloned())
}

fn element_of(origin: Option<&str>) -> Option<String> {
    origin.map(|origin| format!("{origin}[0]"))
}
