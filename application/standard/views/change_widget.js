widget((answer, extras) => showChange(answer, extras, { asked: host.input }));
