(* Twin of word_frequency.lam. *)

module Words = Hashtbl.Make (String)

let compose lines =
  let syllables = [| "ka"; "Lo"; "mi"; "ren"; "Tu"; "sha"; "vo"; "el"; "lo"; "dri"; "an"; "tu" |] in
  let text = Buffer.create 16 and seed = ref 1 in
  for _ = 1 to lines do
    for word = 1 to 10 do
      seed := !seed * 48271 mod 2147483647;
      let choice = ref (!seed / 4) in
      for _ = 0 to !seed mod 4 do
        Buffer.add_string text syllables.(!choice mod 12);
        choice := !choice / 12
      done;
      Buffer.add_char text (if word < 10 then ' ' else '\n')
    done
  done;
  Buffer.contents text

type tally = { word : string; mutable count : int }

let () =
  let tallies = Words.create 16 in
  let note word =
    if word <> "" then
      match Words.find_opt tallies word with
      | Some seen -> seen.count <- seen.count + 1
      | None -> Words.add tallies word { word; count = 1 }
  in
  compose (int_of_string Sys.argv.(1))
  |> String.split_on_char '\n'
  |> List.iter (fun line -> List.iter note (String.split_on_char ' ' (String.lowercase_ascii line)));
  Printf.printf "%d words\n" (Words.length tallies);
  Words.fold (fun _ seen all -> seen :: all) tallies []
  |> List.sort (fun a b -> if a.count <> b.count then Int.compare b.count a.count else String.compare a.word b.word)
  |> List.take 10
  |> List.iter (fun seen -> Printf.printf "%s %d\n" seen.word seen.count)
