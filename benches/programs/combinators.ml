(* Twin of combinators.lam. A parser is wrapped in an unboxed record so that each combinator returns a closure of two
   arguments: without it, OCaml would make a slower partial application. *)

type 'a parser = { run : string -> int -> ('a * int) option } [@@unboxed]

let satisfy accepts =
  { run = fun text at -> if at < String.length text && accepts text.[at] then Some (text.[at], at + 1) else None }

let symbol (wanted : char) = satisfy (fun c -> c = wanted)

let map p f =
  { run = fun text at -> match p.run text at with Some (value, next) -> Some (f value, next) | None -> None }

let both p q combine =
  { run = fun text at ->
      match p.run text at with
      | None -> None
      | Some (a, middle) -> (match q.run text middle with Some (b, next) -> Some (combine a b, next) | None -> None) }

let either p q = { run = fun text at -> match p.run text at with None -> q.run text at | found -> found }

let repeat first more combine =
  let rec extend value text at =
    match more.run text at with
    | Some (item, next) -> extend (combine value item) text next
    | None -> Some (value, at)
  in
  { run = fun text at -> match first.run text at with Some (value, next) -> extend value text next | None -> None }

let chain operand operator =
  let pending f right = Sys.opaque_identity (fun left -> f left right) in
  repeat operand (both operator operand pending) (fun left f -> f left)

let modulus = 1000003
let multiply a b = a * b mod modulus
let add a b = (a + b) mod modulus
let subtract a b = (a - b) mod modulus

let calculator () =
  let sum = ref { run = fun _ _ -> None } in
  let digit = map (satisfy (fun c -> c >= '0' && c <= '9')) (fun c -> Char.code c - Char.code '0') in
  let number = repeat digit digit (fun high low -> high * 10 + low) in
  let inner = { run = fun text at -> !sum.run text at } in
  let bracketed = both (both (symbol '(') inner (fun _ value -> value)) (symbol ')') (fun value _ -> value) in
  let times = map (symbol '*') (fun _ -> multiply) in
  let plus = map (symbol '+') (fun _ -> add) in
  let minus = map (symbol '-') (fun _ -> subtract) in
  sum := chain (chain (either number bracketed) times) (either plus minus);
  !sum

let rec formula depth seed =
  if depth = 0 then string_of_int (seed mod 1000)
  else
    let left = formula (depth - 1) ((seed * 5 + 1) mod modulus) in
    let right = formula (depth - 1) ((seed * 7 + 2) mod modulus) in
    match seed mod 3 with 0 -> "(" ^ left ^ "+" ^ right ^ ")" | 1 -> left ^ "-" ^ right | _ -> left ^ "*" ^ right

let () =
  let depth = int_of_string Sys.argv.(1) and rounds = int_of_string Sys.argv.(2) in
  let formulas = Array.init 16 (formula depth) and parse = calculator () in
  let total = ref 0 in
  for round = 1 to rounds do
    let value, stop = Option.get (parse.run formulas.(round mod 16) 0) in
    total := !total + value + stop
  done;
  Printf.printf "%d\n" !total
