(* Twin of fork_join.lam. The standard library has no pool, and a domain is far too dear for each job. So each other
   core has a domain that spins, and is handed the second half if it is free. *)

let job seed steps =
  let seed = ref seed in
  for _ = 1 to steps do
    seed := ((!seed * 1103515245) + 12345) land 0x7fffffff lxor (!seed lsr 7)
  done;
  !seed

type state = Free | Busy of (unit -> unit) | Stopped

let helpers = List.init (Domain.recommended_domain_count () - 1) (fun _ -> Atomic.make_contended Free)

let rec serve helper =
  match Atomic.get helper with
  | Stopped -> ()
  | Free -> Domain.cpu_relax (); serve helper
  | Busy work -> work (); serve helper

let both f g =
  let result = Atomic.make None in
  let hand_to helper =
    let work () =
      let right = g () in
      Atomic.set helper Free;
      Atomic.set result (Some right)
    in
    Atomic.get helper == Free && Atomic.compare_and_set helper Free (Busy work)
  in
  let rec await () = match Atomic.get result with Some right -> right | None -> Domain.cpu_relax (); await () in
  let is_handed = List.exists hand_to helpers in
  let left = f () in
  (left, if is_handed then await () else g ())

let rec fork seed depth steps =
  if depth = 0 then job seed steps
  else
    let half seed () = fork seed (depth - 1) steps in
    let left, right = both (half (2 * seed)) (half ((2 * seed) + 1)) in
    (left + right) land 0xffff

let () =
  let argument position = int_of_string Sys.argv.(position) in
  let rounds = argument 1 and depth = argument 2 and steps = argument 3 in
  let domains = List.map (fun helper -> Domain.spawn (fun () -> serve helper)) helpers in
  let sum = ref 0 in
  for round = 1 to rounds do
    sum := !sum + fork round depth steps
  done;
  List.iter (fun helper -> Atomic.set helper Stopped) helpers;
  List.iter Domain.join domains;
  Printf.printf "%d\n" !sum
