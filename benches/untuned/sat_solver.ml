(* Twin of sat_solver.lam. memq spares OCaml its polymorphic comparison. *)
let seed = ref 1 and decisions = ref 0
let random bound = seed := !seed * 48271 mod 2147483647; !seed mod bound

let assume f literal =
  List.filter_map (fun clause ->
    if List.memq literal clause then None
    else Some (if List.memq (-literal) clause then List.filter (fun l -> l <> -literal) clause else clause)) f

let rec shortest f best =
  match f with
  | [] -> best
  | clause :: rest -> shortest rest (if List.compare_lengths clause best < 0 then clause else best)

let rec solve f =
  match f with
  | [] -> true
  | first :: rest ->
    match shortest rest first with
    | [] -> false
    | [ unit ] -> solve (assume f unit)
    | literal :: _ -> incr decisions; solve (assume f literal) || solve (assume f (-literal))

let () =
  let variables = int_of_string Sys.argv.(1) and problems = int_of_string Sys.argv.(2) in
  let literal _ = let v = 1 + random variables in if random 2 = 0 then v else -v in
  let solved = ref 0 in
  for _ = 1 to problems do
    if solve (List.init (variables * 426 / 100) (fun _ -> List.init 3 literal)) then incr solved
  done;
  Printf.printf "%d satisfiable, %d decisions\n" !solved !decisions
