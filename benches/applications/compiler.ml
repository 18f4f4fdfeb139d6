(* Twin of compiler.lam: a compiler for a small functional language, and a stack machine that runs its code. *)
module Env = Map.Make (String)
module Names = Hashtbl.Make (String)

type token = Number of int | Name of string | Symbol of char | Fn | Let | In | If | Then | Else | End
type operator = Add | Subtract | Multiply | And | Less

type expr =
  | Constant of int
  | Variable of string
  | Binary of operator * expr * expr
  | Bind of string * expr * expr
  | Choice of expr * expr * expr
  | Call of string * expr list

type func = { name : string; parameters : string list; body : expr }

type instruction =
  | Push of int | Load of int | Apply of operator | Slide
  | Jump of int | Jump_if_zero of int | Invoke of int * int | Return

exception Syntax_error of string

let inline_limit = 12

(* The language's integers have 24 bits, and wrap. *)
let apply op a b =
  match op with
  | Add -> (a + b) land 0xffffff
  | Subtract -> (a - b) land 0xffffff
  | Multiply -> (a * b) land 0xffffff
  | And -> a land b
  | Less -> if a < b then 1 else 0

(* Source text *)

let seed = ref 1
let random bound = seed := !seed * 48271 mod 2147483647; !seed mod bound
let arity number = 1 + number mod 3

(* A function is in the layer [number mod 4], and calls only the layer below, so every call ends soon. *)
let rec write_expr out number variables depth =
  let part before variables =
    Buffer.add_string out before;
    write_expr out number variables (depth - 1) in
  let kind = if depth = 0 then random 15 else random 100 in
  if kind < 5 then Buffer.add_string out (string_of_int (random 10))
  else if kind < 15 then Printf.bprintf out "v%d" (random variables)
  else begin
    if kind < 40 then begin
      part (Printf.sprintf "(let v%d = " variables) variables;
      part " in\n  " (variables + 1)
    end else if kind < 48 then List.iter (fun before -> part before variables) [ "(if "; " < "; " then "; " else " ]
    else if kind < 58 && number mod 4 > 0 then begin
      let callee = random (number / 4 + 1) * 4 + number mod 4 - 1 in
      for i = 0 to arity callee - 1 do part (if i = 0 then Printf.sprintf "f%d(" callee else ", ") variables done
    end else begin
      part "(" variables;
      for _ = 0 to random 2 do part (Printf.sprintf " %c " "++-*&".[random 5]) variables done
    end;
    Buffer.add_char out ')'
  end

let generate functions =
  let out = Buffer.create 4096 in
  for number = 0 to functions - 1 do
    Printf.bprintf out "fn f%d(%s) = " number (String.concat ", " (List.init (arity number) (Printf.sprintf "v%d")));
    write_expr out number (arity number) (2 + number mod 4);
    Buffer.add_string out ";\n"
  done;
  Buffer.contents out

(* The lexer *)

let word_token = function
  | "fn" -> Fn | "let" -> Let | "in" -> In | "if" -> If | "then" -> Then | "else" -> Else
  | word -> Name word

let is_digit = function '0' .. '9' -> true | _ -> false
let is_alnum = function '0' .. '9' | 'a' .. 'z' | 'A' .. 'Z' -> true | _ -> false

let lex source =
  let tokens = Dynarray.create () and at = ref 0 in
  let take_while belongs =
    let start = !at in
    while !at < String.length source && belongs source.[!at] do incr at done;
    String.sub source start (!at - start) in
  while !at < String.length source do
    match source.[!at] with
    | ' ' | '\n' -> incr at
    | '0' .. '9' -> Dynarray.add_last tokens (Number (int_of_string (take_while is_digit)))
    | 'a' .. 'z' -> Dynarray.add_last tokens (word_token (take_while is_alnum))
    | other -> Dynarray.add_last tokens (Symbol other); incr at
  done;
  Dynarray.add_last tokens End;
  tokens

(* The parser *)

type parser = { tokens : token Dynarray.t; mutable at : int }

let peek p = Dynarray.get p.tokens p.at
let advance p = p.at <- p.at + 1
let next p = let token = peek p in advance p; token

let same_token a b =
  match (a, b) with
  | Number x, Number y -> x = y
  | Name x, Name y -> String.equal x y
  | Symbol x, Symbol y -> x = y
  | _ -> a == b

let accept p wanted = same_token (peek p) wanted && (advance p; true)
let fail p = raise (Syntax_error (Printf.sprintf "near token %d" p.at))
let expect p wanted = if not (accept p wanted) then fail p
let parse_name p = match next p with Name name -> name | _ -> fail p

(* Items between commas, and the closing parenthesis. *)
let rec parse_list p parse_item =
  let first = parse_item p in
  if accept p (Symbol ',') then first :: parse_list p parse_item else (expect p (Symbol ')'); [ first ])

(* The operator that a token stands for, and how tightly it binds. *)
let infix = function
  | Symbol '<' -> Some (Less, 1)
  | Symbol '&' -> Some (And, 2)
  | Symbol '+' -> Some (Add, 3)
  | Symbol '-' -> Some (Subtract, 3)
  | Symbol '*' -> Some (Multiply, 4)
  | _ -> None

let rec parse_expr p = parse_above p 0

and parse_before p closer = let e = parse_expr p in expect p closer; e

and parse_operand p =
  match next p with
  | Number n -> Constant n
  | Name name -> if accept p (Symbol '(') then Call (name, parse_list p parse_expr) else Variable name
  | Symbol '(' -> parse_before p (Symbol ')')
  | If ->
    let test = parse_before p Then in
    let yes = parse_before p Else in
    Choice (test, yes, parse_expr p)
  | Let ->
    let name = parse_name p in
    expect p (Symbol '=');
    let value = parse_before p In in
    Bind (name, value, parse_expr p)
  | _ -> fail p

and parse_above p floor =
  let rec extend left =
    match infix (peek p) with
    | Some (op, power) when power > floor -> advance p; extend (Binary (op, left, parse_above p power))
    | _ -> left in
  extend (parse_operand p)

let parse tokens =
  let p = { tokens; at = 0 } in
  let rec functions found =
    if accept p Fn then begin
      let name = parse_name p in
      expect p (Symbol '(');
      let parameters = parse_list p parse_name in
      expect p (Symbol '=');
      functions ({ name; parameters; body = parse_before p (Symbol ';') } :: found)
    end else (expect p End; List.rev found) in
  functions []

(* The optimiser *)

let rec size = function
  | Constant _ | Variable _ -> 1
  | Binary (_, a, b) | Bind (_, a, b) -> 1 + size a + size b
  | Choice (test, yes, no) -> 1 + size test + size yes + size no
  | Call (_, arguments) -> List.fold_left (fun sum argument -> sum + size argument) 1 arguments

let names_made = ref 0
let fresh () = incr names_made; "t" ^ string_of_int !names_made

(* Inlines the functions in [small], and gives every bound variable a name of its own. *)
let rec expand small names e =
  match e with
  | Constant _ -> e
  | Variable name -> Variable (Option.value (Env.find_opt name names) ~default:name)
  | Binary (op, a, b) -> Binary (op, expand small names a, expand small names b)
  | Choice (test, yes, no) -> Choice (expand small names test, expand small names yes, expand small names no)
  | Bind (old, value, body) ->
    let name = fresh () in
    Bind (name, expand small names value, expand small (Env.add old name names) body)
  | Call (name, arguments) ->
    let rec inline body parameters arguments inner =
      match (parameters, arguments) with
      | parameter :: parameters, argument :: arguments ->
        let name = fresh () in
        Bind (name, expand small names argument, inline body parameters arguments (Env.add parameter name inner))
      | _ -> expand small inner body in
    match Names.find_opt small name with
    | Some f -> inline f.body f.parameters arguments Env.empty
    | None -> Call (name, List.map (expand small names) arguments)

let fold_binary op a b =
  match (op, a, b) with
  | _, Constant x, Constant y -> Constant (apply op x y)
  | (Add | Subtract), e, Constant 0 | Add, Constant 0, e -> e
  | Multiply, e, Constant 1 | Multiply, Constant 1, e -> e
  | (Multiply | And), _, Constant 0 | (Multiply | And), Constant 0, _ -> Constant 0
  | (Subtract | Less), Variable x, Variable y when x = y -> Constant 0
  | _ -> Binary (op, a, b)

(* Propagates constants and copies, and works out what they decide. *)
let rec simplify known e =
  match e with
  | Constant _ -> e
  | Variable name -> Option.value (Env.find_opt name known) ~default:e
  | Binary (op, a, b) -> fold_binary op (simplify known a) (simplify known b)
  | Call (name, arguments) -> Call (name, List.map (simplify known) arguments)
  | Choice (test, yes, no) -> (
    match simplify known test with
    | Constant n -> simplify known (if n <> 0 then yes else no)
    | test -> Choice (test, simplify known yes, simplify known no))
  | Bind (name, value, body) -> (
    match simplify known value with
    | (Constant _ | Variable _) as atom -> simplify (Env.add name atom known) body
    | value -> Bind (name, value, simplify known body))

(* Drops the bindings that nothing reads, and adds the variables that are read to [used]. *)
let rec prune used e =
  match e with
  | Constant _ -> e
  | Variable name -> Names.replace used name (); e
  | Binary (op, a, b) -> Binary (op, prune used a, prune used b)
  | Choice (test, yes, no) -> Choice (prune used test, prune used yes, prune used no)
  | Call (name, arguments) -> Call (name, List.map (prune used) arguments)
  | Bind (name, value, body) ->
    let body = prune used body in
    if Names.mem used name then Bind (name, prune used value, body) else body

let optimise functions =
  let small = Names.create 16 in
  functions |> List.map (fun f ->
    let body = f.body |> expand small Env.empty |> simplify Env.empty |> prune (Names.create 16) in
    let better = { f with body } in
    if size body <= inline_limit then Names.replace small f.name better;
    better)

(* Code generation *)

type program = { code : instruction Dynarray.t; addresses : int Names.t }

let add out instruction = Dynarray.add_last out.code instruction
let here out = Dynarray.length out.code

(* Adds code that pushes the value of an expression on a frame that holds [depth] values. *)
let rec emit out slots depth = function
  | Constant n -> add out (Push n)
  | Variable name -> add out (Load (Env.find name slots))
  | Binary (op, a, b) ->
    emit out slots depth a;
    emit out slots (depth + 1) b;
    add out (Apply op)
  | Bind (name, value, body) ->
    emit out slots depth value;
    emit out (Env.add name depth slots) (depth + 1) body;
    add out Slide
  | Choice (test, yes, no) ->
    emit out slots depth test;
    let branch = here out in
    add out (Jump_if_zero 0);
    emit out slots depth yes;
    let skip = here out in
    add out (Jump 0);
    Dynarray.set out.code branch (Jump_if_zero (here out));
    emit out slots depth no;
    Dynarray.set out.code skip (Jump (here out))
  | Call (name, arguments) ->
    List.iteri (fun i argument -> emit out slots (depth + i) argument) arguments;
    add out (Invoke (Names.find out.addresses name, List.length arguments))

let assemble functions =
  let out = { code = Dynarray.create (); addresses = Names.create 16 } in
  functions |> List.iter (fun f ->
    Names.replace out.addresses f.name (here out);
    let slots = List.fold_left (fun slots name -> Env.add name (Env.cardinal slots) slots) Env.empty f.parameters in
    emit out slots (List.length f.parameters) f.body;
    add out Return);
  out

(* The machine *)

(* Runs the function at [pc], whose arguments are on the stack from [base] up to, but without, [top]. *)
let rec run code stack pc base top =
  match Dynarray.get code pc with
  | Push n -> stack.(top) <- n; run code stack (pc + 1) base (top + 1)
  | Load slot -> stack.(top) <- stack.(base + slot); run code stack (pc + 1) base (top + 1)
  | Apply op -> stack.(top - 2) <- apply op stack.(top - 2) stack.(top - 1); run code stack (pc + 1) base (top - 1)
  | Slide -> stack.(top - 2) <- stack.(top - 1); run code stack (pc + 1) base (top - 1)
  | Jump target -> run code stack target base top
  | Jump_if_zero target -> run code stack (if stack.(top - 1) = 0 then target else pc + 1) base (top - 1)
  | Invoke (address, count) ->
    stack.(top - count) <- run code stack address (top - count) top;
    run code stack (pc + 1) base (top - count + 1)
  | Return -> stack.(top - 1)

let total_size functions = List.fold_left (fun sum f -> sum + size f.body) 0 functions
let argument position = int_of_string Sys.argv.(position)

let () =
  let tokens = lex (generate (argument 1)) in
  Printf.printf "%d tokens\n" (Dynarray.length tokens);
  let parsed = parse tokens in
  Printf.printf "%d nodes parsed\n" (total_size parsed);
  let functions = optimise parsed in
  let program = assemble functions in
  Printf.printf "%d nodes optimised, %d names, %d instructions\n" (total_size functions) !names_made (here program);
  let stack = Array.make 1000 0 and rounds = argument 2 and checksum = ref 0 in
  functions |> List.iter (fun f ->
    let address = Names.find program.addresses f.name and count = List.length f.parameters in
    for _ = 1 to rounds do
      for i = 0 to count - 1 do stack.(i) <- random 1000 done;
      checksum := (!checksum * 31 + run program.code stack address 0 count) mod 1000000007
    done);
  Printf.printf "checksum %d\n" !checksum
