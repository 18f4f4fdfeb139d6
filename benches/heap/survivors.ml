(* Twin of survivors.lam. *)

let phase length bytes keep survivors =
  let all = Array.init (bytes / (8 * (length + 1))) (fun i -> Array.make length i) in
  Array.iteri (fun i item -> if i mod keep = 0 then Dynarray.add_last survivors item) all

let () =
  let argument position = int_of_string Sys.argv.(position) in
  let phases = argument 1 and megabytes = argument 2 and keep = argument 3 in
  let survivors = Dynarray.create () in
  for number = 1 to phases do phase (2 * number) (megabytes * 1_000_000) keep survivors done;
  let sum f = Dynarray.fold_left (fun total survivor -> total + f survivor) 0 survivors in
  Printf.printf "%d survivors, %d bytes, total %d\n" (Dynarray.length survivors)
    (8 * sum (fun survivor -> Array.length survivor + 1))
    (sum (fun survivor -> survivor.(0)))
